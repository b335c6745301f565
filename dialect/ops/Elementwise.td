// Ops that compute each result element from the operand elements at its position.

include "dialect/Operator.td"

let hasFolder = 1 in {
  def TFL_AbsOp : TFL_ElementwiseOp<"abs", "AbsOptions">;
  def TFL_CastOp : TFL_ElementwiseOp<"cast", "CastOptions",
      (ins TFL_OptionalType:$in_data_type, TFL_OptionalType:$out_data_type), [TFL_Converts]>;
  def TFL_LogicalNotOp : TFL_ElementwiseOp<"logical_not", "LogicalNotOptions">;
  def TFL_NegOp : TFL_ElementwiseOp<"neg", "NegOptions">;
  def TFL_ReluOp : TFL_ElementwiseOp<"relu">;
}

def TFL_BitcastOp : TFL_UnaryOp<"bitcast", "BitcastOptions", (ins), [TFL_Converts]>;
def TFL_BucketizeOp : TFL_ElementwiseOp<"bucketize", "BucketizeOptions",
    (ins OptionalAttr<F32ArrayAttr>:$boundaries)>;
def TFL_CeilOp : TFL_ElementwiseOp<"ceil">;
def TFL_ComplexAbsOp : TFL_ElementwiseOp<"complex_abs">;
def TFL_CosOp : TFL_ElementwiseOp<"cos", "CosOptions">;
def TFL_EluOp : TFL_ElementwiseOp<"elu">;
def TFL_ExpOp : TFL_ElementwiseOp<"exp", "ExpOptions">;
def TFL_FloorOp : TFL_ElementwiseOp<"floor">;
def TFL_GeluOp : TFL_ElementwiseOp<"gelu", "GeluOptions", (ins TFL_OptionalBool:$approximate)>;
def TFL_HardSwishOp : TFL_ElementwiseOp<"hard_swish", "HardSwishOptions">;
def TFL_ImagOp : TFL_ElementwiseOp<"imag">;
def TFL_LeakyReluOp : TFL_ElementwiseOp<"leaky_relu", "LeakyReluOptions", (ins F32Attr:$alpha)>;
def TFL_LogOp : TFL_ElementwiseOp<"log">;
def TFL_LogisticOp : TFL_ElementwiseOp<"logistic">;
def TFL_RealOp : TFL_ElementwiseOp<"real">;
def TFL_Relu0To1Op : TFL_ElementwiseOp<"relu_0_to_1">;
def TFL_Relu6Op : TFL_ElementwiseOp<"relu6">;
def TFL_ReluN1To1Op : TFL_ElementwiseOp<"relu_n1_to_1">;
def TFL_RoundOp : TFL_ElementwiseOp<"round">;
def TFL_RsqrtOp : TFL_ElementwiseOp<"rsqrt">;
def TFL_SignOp : TFL_ElementwiseOp<"sign", "SignOptions">;
def TFL_SinOp : TFL_ElementwiseOp<"sin">;
def TFL_SqrtOp : TFL_ElementwiseOp<"sqrt">;
def TFL_SquareOp : TFL_ElementwiseOp<"square", "SquareOptions">;
def TFL_TanhOp : TFL_ElementwiseOp<"tanh">;
def TFL_ZerosLikeOp : TFL_ElementwiseOp<"zeros_like", "ZerosLikeOptions">;

defvar TFL_AddAttributes = !con(TFL_FusedActivation, (ins TFL_OptionalBool:$pot_scale_int16));

def TFL_AddOp : TFL_ShortBinaryOp<"add", "AddOptions", TFL_AddAttributes,
    [TFL_BroadcastsAtRank6, TFL_RoundsByPosition]>;
def TFL_SubOp : TFL_ShortBinaryOp<"sub", "SubOptions", TFL_AddAttributes,
    [TFL_BroadcastsAtRank6, TFL_RoundsByPosition]>;
def TFL_MulOp : TFL_ShortBinaryOp<"mul", "MulOptions", TFL_FusedActivation, [TFL_BroadcastsAtRank6]>;
def TFL_DivOp : TFL_ShortBinaryOp<"div", "DivOptions", TFL_FusedActivation>;
def TFL_FloorDivOp : TFL_ShortBinaryOp<"floor_div", "FloorDivOptions">;
def TFL_LogicalAndOp : TFL_ShortBinaryOp<"logical_and", "LogicalAndOptions">;
def TFL_LogicalOrOp : TFL_ShortBinaryOp<"logical_or", "LogicalOrOptions">;
def TFL_PowOp : TFL_ShortBinaryOp<"pow", "PowOptions">;
def TFL_SquaredDifferenceOp : TFL_ShortBinaryOp<"squared_difference", "SquaredDifferenceOptions">;

def TFL_Atan2Op : TFL_BinaryOp<"atan2", "ATan2Options", (ins), [TFL_Elementwise]>;
def TFL_BitwiseXorOp : TFL_BroadcastOp<"bitwise_xor", "BitwiseXorOptions">;
def TFL_FloorModOp : TFL_BroadcastOp<"floor_mod", "FloorModOptions">;
def TFL_MaximumOp : TFL_BroadcastOp<"maximum", "MaximumMinimumOptions">;
def TFL_MinimumOp : TFL_BroadcastOp<"minimum", "MaximumMinimumOptions">;
def TFL_RightShiftOp : TFL_BroadcastOp<"right_shift", "RightShiftOptions">;

let results = (outs TFL_Index:$output) in {
  def TFL_EqualOp : TFL_BroadcastOp<"equal", "EqualOptions">;
  def TFL_GreaterOp : TFL_ShortBinaryOp<"greater", "GreaterOptions">;
  def TFL_GreaterEqualOp : TFL_ShortBinaryOp<"greater_equal", "GreaterEqualOptions">;
  def TFL_LessOp : TFL_ShortBinaryOp<"less", "LessOptions">;
  def TFL_LessEqualOp : TFL_ShortBinaryOp<"less_equal", "LessEqualOptions">;
  def TFL_NotEqualOp : TFL_ShortBinaryOp<"not_equal", "NotEqualOptions">;
}

def TFL_AddNOp : TFL_Op<"add_n", "AddNOptions", (ins TFL_DataList:$inputs), (ins),
    [TFL_Elementwise]>;
def TFL_PReluOp : TFL_Op<"prelu", "", (ins TFL_Data:$input, TFL_Data:$alpha), (ins),
    [TFL_Elementwise]>;

defvar TFL_SelectOperands = (ins TFL_Index:$condition, TFL_Data:$x, TFL_Data:$y);

def TFL_SelectOp : TFL_Op<"select", "SelectOptions", TFL_SelectOperands>;
def TFL_SelectV2Op : TFL_Op<"select_v2", "SelectV2Options", TFL_SelectOperands, (ins),
    [TFL_Elementwise, TFL_Broadcasts]>;
