// Ops that change how a tensor's values are stored.

include "dialect/Operator.td"

defvar TFL_Expands = [TFL_Converts, TFL_ExpandsConstant];

def TFL_DensifyOp : TFL_UnaryOp<"densify", "DensifyOptions", (ins), TFL_Expands>;
def TFL_DequantizeOp : TFL_ElementwiseOp<"dequantize", "DequantizeOptions", (ins), TFL_Expands>;

def TFL_QuantizeOp : TFL_ElementwiseOp<"quantize", "QuantizeOptions", (ins TFL_OptionalType:$qtype),
    [TFL_Converts, TFL_RoundsByPosition]> {
  let description = "`qtype` repeats the result type, for TensorFlow's tools. Only the type is read.";
  let hasFolder = 1;
}

def TFL_FakeQuantOp : TFL_ElementwiseOp<"fake_quant", "FakeQuantOptions",
    (ins F32Attr:$min, F32Attr:$max, I32Attr:$num_bits, TFL_OptionalBool:$narrow_range)>;
