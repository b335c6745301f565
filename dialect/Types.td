#ifndef TAC_DIALECT_TYPES_TD
#define TAC_DIALECT_TYPES_TD

include "dialect/Base.td"
include "mlir/IR/AttrTypeBase.td"

// The short form of this attribute prints six digits, which is not enough to read a float back.
def TFL_Scales : AttrOrTypeParameter<"::mlir::DenseF32ArrayAttr", "scales"> {
  let parser = "::tac::tfl::parseScales($_parser)";
  let printer = "$_printer.printAttribute($_self)";
}

def TFL_RawQuantizedType : TypeDef<TFL_Dialect, "RawQuantized"> {
  let mnemonic = "quantized";
  let summary = "Affine quantization exactly as a file states it";
  let description = [{
    For the files that `quant` types cannot hold: 64-bit storage, a scale that is zero, negative or
    not finite, or parameters that do not fit the shape.

        !tfl.quantized<i64, scales = array<f32: 0.5>, zero_points = [0], axis = 0>
  }];
  let parameters = (ins "::mlir::IntegerType":$storage, TFL_Scales:$scales,
                        "::mlir::DenseI64ArrayAttr":$zero_points, "int32_t":$axis);
  let assemblyFormat = [{
    `<` $storage `,` `scales` `=` $scales `,` `zero_points` `=` $zero_points `,` `axis` `=` $axis `>`
  }];
}

def TFL_ControlType : TypeDef<TFL_Dialect, "Control"> {
  let mnemonic = "control";
  let summary = "The token that orders one tfl.control_node after another";
}

#endif
