// For each builtin: its results' shapes and element type, as expressions about its operands and
// options. A dynamic dimension counts as null, and so does each size that follows from it.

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
// The shape, where the operands fit together. A comparison with a dynamic dimension passes.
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
defm Results_ : TFL_Result<["bucketize", "cast", "complex_abs", "imag", "quantize", "real"],
    "input.shape", "">;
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
defm Results_ : TFL_Result<["conv_3d"], TFL_Unless<
    "abs(input.shape[4] - filter.shape[3]) > 0",
    "[input.shape[0]] + [ceil((input.shape[i + 1] - (0 if padding == 'SAME' else "
    "(filter.shape[i] - 1) * [dilation_d_factor, dilation_h_factor, dilation_w_factor][i])) / "
    "[stride_d, stride_h, stride_w][i]) for i in range(3)] + [filter.shape[4]]">.text>;
defm Results_ : TFL_Result<["conv_3d_transpose", "transpose_conv"], TFL_Unless<
    "abs(input.shape[0] - output_shape.values[0]) > 0 or "
    "abs(input.shape[-1] - filter.shape[-1]) > 0", "output_shape.values">.text, "input">;
defm Results_ : TFL_Result<["fully_connected"], TFL_Unless<
    "bias and bias.elements != filter.shape[0] or "
    "keep_num_dims and abs(input.shape[-1] - filter.shape[1]) > 0",
    "(input.shape[:-1] if keep_num_dims else [product(input.shape) / filter.shape[1]]) + "
    "[filter.shape[0]]">.text>;
defm Results_ : TFL_Result<["batch_matmul"], TFL_Unless<
    "abs(lhs.shape[-2 if adj_x else -1] - rhs.shape[-1 if adj_y else -2]) > 0",
    "broadcast([lhs.shape[:-2], rhs.shape[:-2]]) + "
    "[lhs.shape[-1 if adj_x else -2], rhs.shape[-2 if adj_y else -1]]">.text>;
defm Results_ : TFL_Result<["resize_nearest_neighbor"],
    "input.shape[:1] + size.values + input.shape[3:]">;
defm Results_ : TFL_Result<["resize_bilinear"],
    "input.shape[:1] + (size.values if size else [new_height, new_width]) + input.shape[3:]">;
defm Results_ : TFL_Result<["rfft2d"],
    "input.shape[:-2] + [fft_length.values[0], fft_length.values[1] // 2 + 1]", "">;

// A recurrent layer's state tensor holds `size` values for each item of the batch.
class TFL_Recurrent<string state, string batch, string size, string leading> : TFL_Unless<
    "abs(" # state # ".elements - " # batch # " * " # size # ") > 0",
    leading # " + [" # size # "]">;
defvar TFL_SequenceBatch = "input.shape[1 if time_major else 0]";
defvar TFL_LstmSize = "recurrent_to_output_weights.shape[-1]";
defm Results_ : TFL_Result<["lstm"],
    TFL_Recurrent<"activation_state", "input.shape[0]", TFL_LstmSize, "input.shape[:1]">.text, "">;
defm Results_ : TFL_Result<["unidirectional_sequence_lstm"],
    TFL_Recurrent<"activation_state", TFL_SequenceBatch, TFL_LstmSize, "input.shape[:-1]">.text, "">;
defm Results_ : TFL_Result<["rnn"],
    TFL_Recurrent<"hidden_state", "input.shape[0]", "input_weights.shape[0]",
                  "input.shape[:1]">.text, "">;
defm Results_ : TFL_Result<["unidirectional_sequence_rnn"],
    TFL_Recurrent<"hidden_state", TFL_SequenceBatch, "input_weights.shape[0]",
                  "input.shape[:2]">.text, "">;
defm Results_ : TFL_Result<["svdf"], TFL_Unless<
    "abs(activation_state.shape[0] - input.shape[0]) > 0",
    "[input.shape[0], feature_weights.shape[0] / rank]">.text, "">;

defvar TFL_IsReduced = "i in [a % input.rank for a in axes.values]";
defvar TFL_Reduced = !strconcat("[1 if ", TFL_IsReduced, " else input.shape[i] for i in ",
                                "range(input.rank) if keep_dims or not (", TFL_IsReduced,
                                ")] if all(-input.rank <= a < input.rank for a in axes.values) ",
                                "else null");
defm Results_ : TFL_Result<["mean", "reduce_all", "reduce_any", "reduce_max", "reduce_min",
                            "reduce_prod", "sum"], TFL_Reduced>;
defm Results_ : TFL_Result<["arg_max", "arg_min"], TFL_Reduced, "output_type or 'i32'">;

// The kernel takes the option unless the operand is a vector.
defm Results_ : TFL_Result<["reshape"], !subst(
    "TARGET", "(shape.values if shape and (shape.rank == 1 or not new_shape) else new_shape)",
    TFL_Unless<
        "-1 not in TARGET and abs(product(input.shape) - product(TARGET)) > 0",
        "[product(input.shape) / -product(TARGET) if n == -1 else n for n in TARGET]">.text)>;
defm Results_ : TFL_Result<["broadcast_to"], TFL_Unless<
    "any(input.shape[-1 - i] > 1 and abs(input.shape[-1 - i] - shape.values[-1 - i]) > 0 "
    "for i in range(input.rank))", "shape.values">.text>;
defm Results_ : TFL_Result<["broadcast_args"], "[max(lhs.shape[0], rhs.shape[0])]">;
defm Results_ : TFL_Result<["range"],
    "[ceil(abs(f32(f32(limit.values[0] - start.values[0]) / delta.values[0])))]">;
defm Results_ : TFL_Result<["rank"], "[]", "'i32'">;
defm Results_ : TFL_Result<["random_standard_normal", "random_uniform"], "shape.values", "'f32'">;
defm Results_ : TFL_Result<["scatter_nd"], "shape.values", "updates">;
defm Results_ : TFL_Result<["sparse_to_dense"], "output_shape.values", "operands[2]">;
defm Results_ : TFL_Result<["matrix_diag"], "input.shape + input.shape[-1:]">;
defm Results_ : TFL_Result<["matrix_set_diag"], "lhs.shape">;
defm Results_ : TFL_Result<["fill"], "dims.values", "operands[1]">;
defm Results_ : TFL_Result<["shape"], "[input.rank]", "out_type or 'i32'">;
defm Results_ : TFL_Result<["transpose"], TFL_Unless<
    "len(perm.values) != input.rank or "
    "any(i not in perm.values and i - input.rank not in perm.values for i in range(input.rank))",
    "[input.shape[i] for i in perm.values]">.text>;
defm Results_ : TFL_Result<["expand_dims"],
    "input.shape[:dim.values[0] % (input.rank + 1)] + [1] + "
    "input.shape[dim.values[0] % (input.rank + 1):] if dim.constant else null">;
defm Results_ : TFL_Result<["squeeze"], TFL_Unless<
    "any(input.shape[a] > 1 for a in squeeze_dims)",
    "[input.shape[i] for i in range(input.rank) if i not in [a % input.rank for a in squeeze_dims]]"
    " if squeeze_dims else [n for n in input.shape if n != 1]">.text>;
defm Results_ : TFL_Result<["tile"],
    "[input.shape[i] * multiples.values[i] for i in range(input.rank)]">;
defm Results_ : TFL_Result<["mirror_pad", "pad", "padv2"],
    "[input.shape[i] + sum(padding.values[2 * i : 2 * i + 2]) for i in range(input.rank)]">;
defm Results_ : TFL_Result<["slice"], TFL_Unless<
    "any(begin.values[i] + size.values[i] > input.shape[i] for i in range(input.rank))",
    "[input.shape[i] - begin.values[i] if size.values[i] == -1 else size.values[i] "
    "for i in range(input.rank)]">.text>;
defm Results_ : TFL_Result<["gather"],
    "params.shape[:axis % params.rank] + indices.shape[batch_dims or 0:] + "
    "params.shape[axis % params.rank + 1:]">;
defm Results_ : TFL_Result<["gather_nd"],
    "indices.shape[:-1] + params.shape[indices.shape[-1]:] if indices.shape[-1] else null">;
defm Results_ : TFL_Result<["embedding_lookup"], "ids.shape[:1] + table.shape[1:]", "">;
defm Results_ : TFL_Result<["hashtable_find"], "keys.shape", "default_value">;
defm Results_ : TFL_Result<["one_hot"],
    "indices.shape[:axis % (indices.rank + 1)] + [depth.values[0]] + "
    "indices.shape[axis % (indices.rank + 1):]", "on_value">;
defm Results_ : TFL_Results<["topk_v2"], TFL_Unless<
    "k.values[0] > input.shape[-1]",
    "[input.shape[:-1] + [k.values[0]] for part in range(2)]">.text, "">;
defm Results_ : TFL_Result<["where"], "[null, input.rank]", "'i64'">;
defm Results_ : TFL_Results<["unique"], "[[null], input.shape]", "">;
defm Results_ : TFL_Result<["segment_sum"], "[null] + input.shape[1:]">;
defm Results_ : TFL_Result<["unsorted_segment_max", "unsorted_segment_min",
                            "unsorted_segment_prod", "unsorted_segment_sum"],
    "[num_segments.values[0]] + input.shape[segment_ids.rank:] if segment_ids.shape else null">;
defm Results_ : TFL_Results<["non_max_suppression_v4"], "[[max_output_size.values[0]], []]", "">;
defm Results_ : TFL_Results<["non_max_suppression_v5"],
    "[[max_output_size.values[0]], [max_output_size.values[0]], []]", "">;
defm Results_ : TFL_Result<["batch_to_space_nd"],
    "[input.shape[0] / product(block_shape.values)] + "
    "[input.shape[i + 1] * block_shape.values[i] - sum(edges.values[2 * i : 2 * i + 2]) "
    "for i in range(input.rank - 2)] + input.shape[-1:]">;
defm Results_ : TFL_Result<["space_to_batch_nd"],
    "[input.shape[0] * product(block_shape.values)] + "
    "[(input.shape[i + 1] + sum(edges.values[2 * i : 2 * i + 2])) / block_shape.values[i] "
    "for i in range(input.rank - 2)] + input.shape[-1:]">;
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
defm Results_ : TFL_Result<["pack"], TFL_Unless<
    "any(any(abs(x.shape[i] - operands[0].shape[i]) > 0 for i in range(x.rank)) for x in operands)",
    "operands[0].shape[:axis % (operands[0].rank + 1)] + [len(operands)] + "
    "operands[0].shape[axis % (operands[0].rank + 1):]">.text>;
defm Results_ : TFL_Results<["split"],
    "[" # TFL_Along<"axis.values[0]", "input.shape[i] / num_splits">.text #
    " for part in range(num_splits)] if axis.constant else null", "input">;
defm Results_ : TFL_Results<["split_v"], TFL_Unless<
    "not axis.constant or -1 not in size_splits.values and "
    "abs(sum(size_splits.values) - input.shape[axis.values[0]]) > 0",
    "[" # TFL_Along<"axis.values[0]",
                    "(input.shape[i] - sum(size_splits.values) - 1 if n == -1 else n)">.text #
    " for n in size_splits.values]">.text>;
defm Results_ : TFL_Results<["unpack"], TFL_Unless<
    "abs(input.shape[axis] - num) > 0",
    "[input.shape[:axis % input.rank] + input.shape[axis % input.rank + 1:] "
    "for part in range(num)]">.text>;

#endif
