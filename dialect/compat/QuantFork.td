// Calibration ranges, as TensorFlow spells them.

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def QuantFork_Dialect : Dialect {
  let name = "quantfork";
  let cppNamespace = "::tac::tf";
}

def QuantFork_StatsOp : Op<QuantFork_Dialect, "stats", [Pure]> {
  let summary = "The range of its operand, which it passes on";
  let description = [{
    `layerStats` is [min, max], and `axisStats` one such row per index of `axis`. `tac-normalize`
    moves them into the `min` and `max` facts of the operand.
  }];
  let arguments = (ins AnyTensor:$input, ElementsAttr:$layerStats,
                       OptionalAttr<ElementsAttr>:$axisStats, OptionalAttr<I64Attr>:$axis);
  let results = (outs AnyTensor:$output);
}
