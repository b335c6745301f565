#ifndef TAC_DIALECT_TYPES_TD
#define TAC_DIALECT_TYPES_TD

include "dialect/Base.td"
include "mlir/IR/AttrTypeBase.td"

def TFL_RawQuantizedType : TypeDef<TFL_Dialect, "RawQuantized"> {
  let mnemonic = "quantized";
  let summary = "Affine quantization exactly as a file states it";
  let description = [{
    For the files that `quant` types cannot hold: 64-bit storage, a scale that is zero, negative or
    not finite, or parameters that do not fit the shape.

        !tfl.quantized<i64, scales = [0.5], zero_points = [0], axis = 0>
  }];
  let parameters = (ins "::mlir::IntegerType":$storage, "::mlir::DenseF32ArrayAttr":$scales,
                        "::mlir::DenseI64ArrayAttr":$zero_points, "int32_t":$axis);
  let assemblyFormat = "`<` $storage `,` struct($scales, $zero_points, $axis) `>`";
}

def TFL_ControlType : TypeDef<TFL_Dialect, "Control"> {
  let mnemonic = "control";
  let summary = "The token that orders one tfl.control_node after another";
}

#endif
