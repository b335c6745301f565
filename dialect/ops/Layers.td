// Convolutions, matrix products, pools and normalizations.

include "dialect/Operator.td"

defvar TFL_WeightedOperands = (ins TFL_Data:$input, TFL_Weights:$filter, TFL_TrailingBias:$bias);
defvar TFL_TransposedOperands =
    (ins TFL_Index:$output_shape, TFL_Weights:$filter, TFL_Data:$input, TFL_TrailingBias:$bias);

defvar TFL_Window = (ins TFL_Padding:$padding, I32Attr:$stride_h, I32Attr:$stride_w);
defvar TFL_ConvAttributes = !con(TFL_Window, TFL_FusedActivation,
                                 (ins I32Attr:$dilation_h_factor, I32Attr:$dilation_w_factor));
defvar TFL_Conv3DAttributes =
    !con(TFL_ConvAttributes, (ins I32Attr:$stride_d, I32Attr:$dilation_d_factor));
defvar TFL_BiasType = (ins TFL_OptionalType:$quantized_bias_type);

def TFL_Conv2DOp : TFL_Op<"conv_2d", "Conv2DOptions", TFL_WeightedOperands,
    !con(TFL_ConvAttributes, TFL_BiasType), [TFL_HasRank<"filter", 4>]> {
  let work = "ChannelsFirstFilter";
}

def TFL_DepthwiseConv2DOp : TFL_Op<"depthwise_conv_2d", "DepthwiseConv2DOptions",
    TFL_WeightedOperands, !con(TFL_ConvAttributes, (ins I32Attr:$depth_multiplier)),
    [TFL_HasRank<"filter", 4>]> {
  let work = "ChannelsLastFilter";
}

def TFL_Conv3DOp : TFL_Op<"conv_3d", "Conv3DOptions", TFL_WeightedOperands, TFL_Conv3DAttributes,
    [TFL_HasRank<"filter", 5>]> {
  let work = "ChannelsLastFilter";
}

def TFL_TransposeConvOp : TFL_Op<"transpose_conv", "TransposeConvOptions", TFL_TransposedOperands,
    !con(TFL_Window, TFL_BiasType, (ins OptionalAttr<TFL_Activation>:$fused_activation_function)),
    [TFL_HasRank<"filter", 4>]> {
  let work = "WeightsPerInputRow";
}

def TFL_Conv3DTransposeOp : TFL_Op<"conv_3d_transpose", "Conv3DOptions", TFL_TransposedOperands,
    TFL_Conv3DAttributes, [TFL_HasRank<"filter", 5>]> {
  let work = "WeightsPerInputRow";
}

def TFL_FullyConnectedOp : TFL_Op<"fully_connected", "FullyConnectedOptions", TFL_WeightedOperands,
    !con(TFL_FusedActivation, TFL_BiasType,
         (ins TFL_StringEnum<["DEFAULT", "SHUFFLED4x16INT8"]>:$weights_format,
              BoolAttr:$keep_num_dims, TFL_OptionalBool:$asymmetric_quantize_inputs,
              OptionalAttr<TFL_Bytes>:$quant_spec)),
    [TFL_HasRank<"filter", 2>]> {
  let description = "Shuffled weights add a second result, which is a workspace.";
  let results = (outs TFL_Data:$output, TFL_Trailing<"State">:$workspace);
  let work = "ChannelsFirstFilter";
}

def TFL_BatchMatMulOp : TFL_Op<"batch_matmul", "BatchMatMulOptions",
    (ins TFL_Data:$lhs, TFL_Weights:$rhs),
    (ins TFL_OptionalBool:$adj_x, TFL_OptionalBool:$adj_y,
         TFL_OptionalBool:$asymmetric_quantize_inputs)> {
  let work = "MatrixProduct";
}

class TFL_PoolOp<string mnemonic> : TFL_UnaryOp<mnemonic, "Pool2DOptions",
    !con(TFL_Window, TFL_FusedActivation, (ins I32Attr:$filter_height, I32Attr:$filter_width))>;

def TFL_AveragePool2DOp : TFL_PoolOp<"average_pool_2d">;
def TFL_L2Pool2DOp : TFL_PoolOp<"l2_pool_2d">;
def TFL_MaxPool2DOp : TFL_PoolOp<"max_pool_2d">;

def TFL_L2NormalizationOp : TFL_UnaryOp<"l2_normalization", "L2NormOptions", TFL_FusedActivation>;
def TFL_LocalResponseNormalizationOp : TFL_UnaryOp<"local_response_normalization",
    "LocalResponseNormalizationOptions",
    (ins I32Attr:$radius, F32Attr:$bias, F32Attr:$alpha, F32Attr:$beta)>;
def TFL_LogSoftmaxOp : TFL_UnaryOp<"log_softmax", "LogSoftmaxOptions">;
def TFL_SoftmaxOp : TFL_UnaryOp<"softmax", "SoftmaxOptions", (ins F32Attr:$beta)>;

defvar TFL_ResizeOperands = (ins TFL_Data:$input, TFL_Trailing<"Index">:$size);
defvar TFL_ResizeAttributes = (ins BoolAttr:$align_corners, TFL_OptionalBool:$half_pixel_centers);

def TFL_ResizeBilinearOp : TFL_Op<"resize_bilinear", "ResizeBilinearOptions", TFL_ResizeOperands,
    !con(TFL_ResizeAttributes, (ins TFL_OptionalI32:$new_height, TFL_OptionalI32:$new_width))>;
def TFL_ResizeNearestNeighborOp : TFL_Op<"resize_nearest_neighbor", "ResizeNearestNeighborOptions",
    TFL_ResizeOperands, TFL_ResizeAttributes>;

def TFL_Rfft2dOp : TFL_Op<"rfft2d", "Rfft2dOptions", (ins TFL_Data:$input, TFL_Index:$fft_length)>;
