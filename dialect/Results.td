// For each builtin: its results' shapes and element type, as expressions about its operands and
// options. A size that is open counts as null, and so leaves open whatever follows from it.

#ifndef TAC_DIALECT_RESULTS_TD
#define TAC_DIALECT_RESULTS_TD

// `shapeList` gives one shape for each result. `elementRule` gives a tensor whose element type they
// share, or the name of a type. Either is empty where it does not follow from the op.
class TFL_ResultRule<string shapeList, string elementRule> {
  string shapes = shapeList;
  string element = elementRule;
}
def TFL_NoResultRule : TFL_ResultRule<"", "">;

multiclass TFL_Results<list<string> builtins, string shapes, string element = "operands[0]"> {
  foreach builtin = builtins in
    def NAME # builtin : TFL_ResultRule<shapes, element>;
}
multiclass TFL_Result<list<string> builtins, string shape, string element = "operands[0]"> {
  foreach builtin = builtins in
    def NAME # builtin : TFL_ResultRule<"[" # shape # "]", element>;
}

// The input's shape, with `size` for the sizes at `axis`. In `size`, i is the axis.
class TFL_Along<string axis, string size, string tensor = "input"> {
  string text = "[" # size # " if i == " # axis # " % " # tensor # ".rank else " # tensor #
                ".shape[i] for i in range(" # tensor # ".rank)]";
}
class TFL_Windows<string height, string width, string channels> {
  string text = "[input.shape[0], " #
      "ceil((input.shape[1] - (0 if padding == 'SAME' else " # height # ")) / stride_h), " #
      "ceil((input.shape[2] - (0 if padding == 'SAME' else " # width # ")) / stride_w), " #
      channels # "]";
}
// The shape, where the operands fit together. An open size makes a comparison null, which passes.
class TFL_Unless<string misfit, string shape> {
  string text = "(null if " # misfit # " else " # shape # ")";
}
// `misfit` is about the input's channels. Kernels need a bias.
class TFL_FilterWindows<string channels, string misfit> : TFL_Unless<
    misfit # " or bias.elements != " # channels,
    TFL_Windows<"(filter.shape[1] - 1) * dilation_h_factor",
                "(filter.shape[2] - 1) * dilation_w_factor", channels>.text>;

defm Results_ : TFL_Result<[
    "abs", "add_n", "ceil", "cos", "cumsum", "densify", "dynamic_update_slice", "elu", "exp",
    "fake_quant", "floor", "gelu", "hard_swish", "l2_normalization", "leaky_relu",
    "local_response_normalization", "log", "log_softmax", "logical_not", "logistic", "neg", "relu",
    "relu6", "relu_0_to_1", "relu_n1_to_1", "reverse_sequence", "reverse_v2", "round", "rsqrt",
    "sign", "sin", "softmax", "sqrt", "square", "tanh", "zeros_like"], "operands[0].shape">;
defm Results_ : TFL_Result<["cast", "quantize"], "input.shape", "">;
defm Results_ : TFL_Result<["dequantize"], "input.shape", "'f32'">;

defvar TFL_Broadcast = "broadcast(x.shape for x in operands)";
defm Results_ : TFL_Result<[
    "add", "atan2", "bitwise_xor", "div", "floor_div", "floor_mod", "logical_and", "logical_or",
    "maximum", "minimum", "mul", "pow", "prelu", "right_shift", "squared_difference", "sub"],
    TFL_Broadcast>;
defm Results_ : TFL_Result<["equal", "greater", "greater_equal", "less", "less_equal", "not_equal"],
    TFL_Broadcast, "'bool'">;
defm Results_ : TFL_Result<["select_v2"], TFL_Broadcast, "operands[1]">;
defm Results_ : TFL_Result<["select"], "operands[1].shape", "operands[1]">;

defm Results_ : TFL_Result<["conv_2d"],
    TFL_FilterWindows<"filter.shape[0]", "input.shape[3] % filter.shape[3] > 0">.text>;
defm Results_ : TFL_Result<["depthwise_conv_2d"],
    TFL_FilterWindows<"filter.shape[3]", "filter.shape[3] % input.shape[3] > 0">.text>;
defm Results_ : TFL_Result<["average_pool_2d", "l2_pool_2d", "max_pool_2d"],
    TFL_Windows<"filter_height - 1", "filter_width - 1", "input.shape[3]">.text>;
defm Results_ : TFL_Result<["transpose_conv"], "output_shape.values", "input">;
defm Results_ : TFL_Result<["fully_connected"], TFL_Unless<
    "bias and bias.elements != filter.shape[0] or "
    "keep_num_dims and abs(input.shape[-1] - filter.shape[1]) > 0",
    "(input.shape[:-1] if keep_num_dims else [product(input.shape) / filter.shape[1]]) + "
    "[filter.shape[0]]">.text>;
defm Results_ : TFL_Result<["batch_matmul"], TFL_Unless<
    "abs(lhs.shape[-2 if adj_x else -1] - rhs.shape[-1 if adj_y else -2]) > 0",
    "broadcast([lhs.shape[:-2], rhs.shape[:-2]]) + "
    "[lhs.shape[-1 if adj_x else -2], rhs.shape[-2 if adj_y else -1]]">.text>;
defm Results_ : TFL_Result<["resize_bilinear", "resize_nearest_neighbor"],
    "input.shape[:1] + size.values + input.shape[3:]">;

defvar TFL_IsReduced = "i in [a % input.rank for a in axes.values]";
defvar TFL_Reduced = !strconcat("[1 if ", TFL_IsReduced, " else input.shape[i] for i in ",
                                "range(input.rank) if keep_dims or not (", TFL_IsReduced,
                                ")] if all(-input.rank <= a < input.rank for a in axes.values) ",
                                "else null");
defm Results_ : TFL_Result<["mean", "reduce_all", "reduce_any", "reduce_max", "reduce_min",
                            "reduce_prod", "sum"], TFL_Reduced>;
defm Results_ : TFL_Result<["arg_max", "arg_min"], TFL_Reduced, "output_type or 'i32'">;

defm Results_ : TFL_Result<["reshape"], TFL_Unless<
    "-1 not in shape.values and abs(product(input.shape) - product(shape.values)) > 0",
    "[product(input.shape) / -product(shape.values) if n == -1 else n for n in shape.values]">.text>;
defm Results_ : TFL_Result<["broadcast_to"], "shape.values">;
defm Results_ : TFL_Result<["fill"], "dims.values", "operands[1]">;
defm Results_ : TFL_Result<["shape"], "[input.rank]", "out_type or 'i32'">;
defm Results_ : TFL_Result<["transpose"], TFL_Unless<
    "len(perm.values) != input.rank or any(i not in perm.values for i in range(input.rank))",
    "[input.shape[i] for i in perm.values]">.text>;
defm Results_ : TFL_Result<["expand_dims"],
    "input.shape[:dim.values[0] % (input.rank + 1)] + [1] + "
    "input.shape[dim.values[0] % (input.rank + 1):] if dim.constant else null">;
defm Results_ : TFL_Result<["squeeze"],
    "[input.shape[i] for i in range(input.rank) if i not in [a % input.rank for a in squeeze_dims]]"
    " if squeeze_dims else [n for n in input.shape if n != 1]">;
defm Results_ : TFL_Result<["tile"],
    "[input.shape[i] * multiples.values[i] for i in range(input.rank)]">;
defm Results_ : TFL_Result<["mirror_pad", "pad", "padv2"],
    "[input.shape[i] + sum(padding.values[2 * i : 2 * i + 2]) for i in range(input.rank)]">;
defm Results_ : TFL_Result<["slice"],
    "[input.shape[i] - begin.values[i] if size.values[i] == -1 else size.values[i] "
    "for i in range(input.rank)]">;
defm Results_ : TFL_Result<["gather"],
    "params.shape[:axis % params.rank] + indices.shape[batch_dims or 0:] + "
    "params.shape[axis % params.rank + 1:]">;
defm Results_ : TFL_Result<["depth_to_space"],
    "input.shape[:1] + [n * block_size for n in input.shape[1:3]] + "
    "[input.shape[3] / block_size ** 2]">;
defm Results_ : TFL_Result<["space_to_depth"],
    "input.shape[:1] + [n / block_size for n in input.shape[1:3]] + "
    "[input.shape[3] * block_size ** 2]">;

defm Results_ : TFL_Result<["concatenation"], TFL_Unless<
    "any(x.rank != operands[0].rank or any(abs(x.shape[i] - operands[0].shape[i]) > 0 "
    "for i in range(x.rank) if i != axis % x.rank) for x in operands)",
    TFL_Along<"axis", "sum(x.shape[i] for x in operands)", "operands[0]">.text>.text>;
defm Results_ : TFL_Result<["pack"],
    "operands[0].shape[:axis % (operands[0].rank + 1)] + [len(operands)] + "
    "operands[0].shape[axis % (operands[0].rank + 1):]">;
defm Results_ : TFL_Results<["split"],
    "[" # TFL_Along<"axis.values[0]", "input.shape[i] / num_splits">.text #
    " for part in range(num_splits)]", "input">;
defm Results_ : TFL_Results<["split_v"],
    "[" # TFL_Along<"axis.values[0]",
                    "(input.shape[i] - sum(size_splits.values) - 1 if n == -1 else n)">.text #
    " for n in size_splits.values]">;
defm Results_ : TFL_Results<["unpack"],
    "[input.shape[:axis % input.rank] + input.shape[axis % input.rank + 1:] "
    "for part in range(num)]">;

#endif
