// For each builtin: the version that an op of it needs, and the release of the runtime that first
// had each version. Runtimes hardly check versions, but delegates refuse ops by them.
//
// The versions are those that LiteRT's converter writes, even where its rule looks like an
// oversight, because the delegates' limits were set against its files. The exception is version 5
// of the LSTMs, for 16-bit data, which no runtime registers.

#ifndef TAC_DIALECT_VERSIONS_TD
#define TAC_DIALECT_VERSIONS_TD

// The condition is an expression, as in a target.
class TFL_When<int version, string condition> {
  string text = "{" # version # ", \"" # condition # "\"}";
}

// `releases` has one word per version, from version 1. The first rule that holds gives the version.
class TFL_VersionTable<string releaseList, list<TFL_When> ruleList> {
  string releases = releaseList;
  string rules = !interleave(!foreach(rule, ruleList, rule.text), ", ");
}
def TFL_NoVersions : TFL_VersionTable<"", []>;

multiclass TFL_Versions<list<string> builtins, string releases, list<TFL_When> rules = []> {
  foreach builtin = builtins in
    def NAME # builtin : TFL_VersionTable<releases, rules>;
}

class TFL_Type<int version, string type, string tensor = "operands[0]">
    : TFL_When<version, tensor # ".type == '" # type # "'">;
class TFL_Weighted<int version, string input, string weights, string also = "true">
    : TFL_When<version, "input.type == '" # input # "' and filter.type == '" # weights #
                        "' and result.type == input.type and " # also>;
class TFL_Either<int version, string types>
    : TFL_When<version, "input.type in " # types # " or result.type in " # types>;
class TFL_Float8<int version, string tensor = "operands[0]">
    : TFL_When<version, tensor # ".type in ['f8e4m3fn', 'f8e5m2']">;

defvar TFL_I8 = [TFL_Type<2, "i8">];
defvar TFL_Bytewide = [TFL_Type<2, "i8">, TFL_Type<2, "u8">];
defvar TFL_I16I8 = [TFL_Type<3, "i16">, TFL_Type<2, "i8">];
defvar TFL_AnyInteger = [TFL_Type<2, "i16">, TFL_Type<2, "i8">];
defvar TFL_DeepBroadcast = "lhs.shape != rhs.shape and max(lhs.rank, rhs.rank) > 4";
defvar TFL_PlainI16 = "operands[0].type == 'i16' and not operands[0].quantized";
defvar TFL_GeneralI16 = "lhs.type == 'i16' and pot_scale_int16 == false";

defm Of_ : TFL_Versions<["conv_2d"], "1.5 1.14 1.14 2.3 2.4 2.9 2.11 2.15", [
    TFL_Weighted<8, "i16", "i8", "quantized_bias_type not in [null, 'f32']">,
    TFL_When<6, "input.rank == 4 and input.shape[3] != filter.shape[3]">,
    TFL_Weighted<4, "i16", "i16">, TFL_Weighted<3, "i8", "i8">, TFL_Weighted<7, "i8", "i4">,
    TFL_Weighted<5, "f32", "i8", "len(filter.scales) == filter.shape[0]">,
    TFL_Weighted<2, "f32", "i8">]>;
defm Of_ : TFL_Versions<["depthwise_conv_2d"], "1.5 1.12 1.14 2.2 2.3 2.3 2.11", [
    TFL_Weighted<5, "i16", "i16">,
    TFL_Weighted<6, "f32", "i8", "len(filter.scales) == filter.shape[3]">,
    TFL_Weighted<4, "f32", "i8">, TFL_Weighted<3, "i8", "i8">, TFL_Weighted<7, "i8", "i4">,
    TFL_When<2, "dilation_h_factor != 1 or dilation_w_factor != 1">]>;
defm Of_ : TFL_Versions<["fully_connected"],
    "1.5 1.10 1.14 1.14 2.0 2.1 2.3 2.3 2.3 2.11 2.15 2.17 2.18 2.21", [
    TFL_Type<14, "i2", "filter">, TFL_Weighted<13, "i16", "i4">,
    TFL_Weighted<12, "f32", "i8", "len(filter.scales) == filter.shape[0]">,
    TFL_Weighted<11, "i16", "i8", "quantized_bias_type not in [null, 'f32']">,
    TFL_When<8, "filter.sparse">, TFL_Weighted<7, "i16", "i16">, TFL_When<6, "len(operands) == 2">,
    TFL_When<5, "keep_num_dims">, TFL_Weighted<4, "i8", "i8">, TFL_Weighted<10, "i8", "i4">,
    TFL_Weighted<9, "f32", "i8", "asymmetric_quantize_inputs">, TFL_Weighted<3, "f32", "i8">,
    TFL_When<2, "weights_format != 'DEFAULT'">]>;
defm Of_ : TFL_Versions<["transpose_conv"], "1.9 2.2 2.3 2.13 2.15", [
    TFL_When<4, "fused_activation_function not in [null, 'NONE']">, TFL_When<3, "bias">,
    TFL_Type<2, "i8", "filter">]>;
defm Of_ : TFL_Versions<["batch_matmul"], "2.3 2.3 2.4 2.5", TFL_I16I8 # [
    TFL_When<4, "lhs.type == 'f32' and rhs.type == 'i8' and asymmetric_quantize_inputs">]>;
defm Of_ : TFL_Versions<["embedding_lookup"], "1.13 1.14 1.14 2.18 2.21", [
    TFL_When<4, "table.type == 'i4' or 1 < len(table.scales) == table.shape[0]">,
    TFL_Type<5, "i2", "table">]>;
defm Of_ : TFL_Versions<["quantize"], "1.14 1.15 2.7 2.21 2.21", [
    TFL_Either<5, "['u4']">, TFL_Either<4, "['i4']">, TFL_When<3, "len(result.scales) > 1">,
    TFL_Type<2, "i16", "result">]>;
defm Of_ : TFL_Versions<["dequantize"], "1.13.1 1.14 1.15 2.2 2.7 2.18 2.21 2.22 2.23", [
    TFL_Float8<9>, TFL_Type<8, "u4">, TFL_Type<7, "i2">, TFL_Type<6, "i4">, TFL_Type<3, "i16">,
    TFL_Type<3, "f16">, TFL_When<5, "input.type == 'i8' and len(input.scales) > 1">] # TFL_I8>;
defm Of_ : TFL_Versions<["fake_quant"], "1.5 1.10", [TFL_When<2, "narrow_range">]>;
defm Of_ : TFL_Versions<["cast"], "1.5 2.7 2.8 2.9 2.12 2.15 2.17 2.21 2.23", [
    TFL_Float8<9>, TFL_Float8<9, "result">,
    TFL_Either<8, "['i2', 'u4']">, TFL_Either<7, "['bf16']">,
    TFL_When<6, "input.type == 'i4' and result.type == 'f32'">, TFL_Either<5, "['f64', 'f16']">,
    TFL_Either<4, "['u16']">, TFL_Either<3, "['i8']">, TFL_Either<2, "['u32']">]>;

defm Of_ : TFL_Versions<["add"], "1.5 1.14 2.4 2.6 2.13 2.23", [
    TFL_Type<6, "f16">, TFL_When<5, TFL_PlainI16>, TFL_Type<4, "i64">,
    TFL_When<3, TFL_GeneralI16>] # TFL_I8>;
defm Of_ : TFL_Versions<["sub"], "1.6 1.14 2.3 2.4 2.4", [
    TFL_When<5, TFL_GeneralI16>, TFL_Type<4, "i64">, TFL_When<3, TFL_DeepBroadcast>] # TFL_I8>;
defm Of_ : TFL_Versions<["mul"], "1.5 1.14 1.15 2.3 2.6 2.11 2.13 2.23", [
    TFL_Type<8, "f16">, TFL_When<7, TFL_PlainI16>, TFL_Type<7, "u32">, TFL_Type<6, "complex64">,
    TFL_Type<5, "i64">, TFL_Type<4, "i16">,
    TFL_When<3, "f32(f32(lhs.scale * rhs.scale) / result.scale) >= 1">] # TFL_I8>;
defm Of_ : TFL_Versions<["div"], "1.6 2.3", [TFL_When<2, TFL_DeepBroadcast>]>;
defm Of_ : TFL_Versions<["floor_div"], "1.14 1.14 2.13",
    [TFL_Type<3, "i16">, TFL_Type<3, "i8">, TFL_Type<2, "f32">]>;
defm Of_ : TFL_Versions<["floor_mod"], "1.13 2.13", TFL_AnyInteger>;
defm Of_ : TFL_Versions<["maximum", "minimum"], "1.14 1.14 2.3 2.3", [
    TFL_Type<4, "i16">, TFL_When<3, TFL_DeepBroadcast>] # TFL_I8>;
defm Of_ : TFL_Versions<["squared_difference"], "1.13.1 2.5", TFL_I8>;
defm Of_ : TFL_Versions<["less", "greater_equal"], "1.14 1.14 2.13", TFL_I16I8>;
defm Of_ : TFL_Versions<["greater", "less_equal", "log_softmax"], "1.14 1.14", TFL_I8>;
defm Of_ : TFL_Versions<["equal"], "1.14 1.14 2.3 2.13 2.21",
    [TFL_Type<5, "i16">, TFL_Type<3, "string">] # TFL_I8>;
defm Of_ : TFL_Versions<["not_equal"], "1.14 1.14 2.3 2.21",
    [TFL_Type<4, "i16">, TFL_Type<3, "string">] # TFL_I8>;
defm Of_ : TFL_Versions<["select"], "1.14 1.14 2.12",
    [TFL_When<3, "any(tensor.rank == 5 for tensor in operands)">]>;

defm Of_ : TFL_Versions<["average_pool_2d", "max_pool_2d"], "1.5 1.14 2.3", TFL_I16I8>;
defm Of_ : TFL_Versions<["logistic", "tanh"], "1.14 1.14 2.3", TFL_I16I8>;
defm Of_ : TFL_Versions<["softmax"], "1.5 1.14 2.3 2.23", [TFL_Type<4, "f16">] # TFL_I16I8>;
defm Of_ : TFL_Versions<["relu"], "1.5 2.1 2.5", [TFL_Type<3, "i16">] # TFL_Bytewide>;
defm Of_ : TFL_Versions<["relu6"], "1.5 1.14 2.5", TFL_I16I8>;
defm Of_ : TFL_Versions<["leaky_relu"], "1.13.1 2.3", [TFL_Type<2, "i16">]>;
defm Of_ : TFL_Versions<["gelu"], "2.9 2.9 2.23", [TFL_Type<3, "f16">] # TFL_Bytewide>;
defm Of_ : TFL_Versions<["abs"], "1.13 2.4 2.5 2.6 2.12",
    [TFL_Type<5, "i32">, TFL_When<4, TFL_PlainI16>, TFL_Type<3, "i16">] # TFL_Bytewide>;
defm Of_ : TFL_Versions<["sign"], "2.11 2.12", [TFL_Type<2, "i32">]>;
defm Of_ : TFL_Versions<["sin"], "1.9 2.23", [TFL_Type<2, "f16">]>;
defm Of_ : TFL_Versions<["cos"], "1.14 2.23", [TFL_Type<2, "f16">]>;
defm Of_ : TFL_Versions<["exp"], "1.7 2.12", TFL_AnyInteger>;
defm Of_ : TFL_Versions<["log"], "1.14 2.15", TFL_AnyInteger>;
defm Of_ : TFL_Versions<["sqrt"], "1.10 2.21", TFL_AnyInteger>;
defm Of_ : TFL_Versions<["rsqrt"], "1.10 2.5 2.15", TFL_I16I8>;
defm Of_ : TFL_Versions<["l2_normalization"], "1.5 1.14", [TFL_Type<2, "i8", "result">]>;
defm Of_ : TFL_Versions<["space_to_depth"], "1.5 1.14", TFL_I8>;
defm Of_ : TFL_Versions<["depth_to_space"], "2.1 2.5", TFL_I8>;

defm Of_ : TFL_Versions<["mean"], "1.6 1.14 2.4", TFL_I16I8>;
defm Of_ : TFL_Versions<["sum"], "1.10 1.15", TFL_I8>;
defm Of_ : TFL_Versions<["reduce_max", "reduce_min"], "1.11 1.14 2.5", TFL_I16I8>;
defm Of_ : TFL_Versions<["reduce_prod"], "1.11 2.6", TFL_AnyInteger>;
defm Of_ : TFL_Versions<["arg_max", "arg_min"], "1.9 1.14 2.9", [TFL_Type<3, "bool">] # TFL_I8>;

defm Of_ : TFL_Versions<["concatenation"], "1.5 1.14 2.3 2.14 2.21 2.23 2.23",
    [TFL_Float8<7>, TFL_Type<6, "f16">, TFL_Type<5, "i4">, TFL_Type<4, "u32">] # TFL_I16I8>;
defm Of_ : TFL_Versions<["pack"], "1.11 1.14 2.3 2.13 2.23",
    [TFL_Float8<5>, TFL_Type<4, "u32">] # TFL_I16I8>;
defm Of_ : TFL_Versions<["unpack"], "1.11 1.14 2.2 2.3 2.22 2.23", [
    TFL_Float8<6>, TFL_Type<5, "f16">, TFL_Type<5, "bf16">, TFL_Type<4, "i16">,
    TFL_Type<3, "bool">] # TFL_Bytewide>;
defm Of_ : TFL_Versions<["split"], "1.5 1.14 1.14 2.3 2.23", [
    TFL_Float8<5, "input">, TFL_Type<4, "i16", "input">, TFL_Type<3, "i32", "input">,
    TFL_Type<2, "i8", "input">]>;
defm Of_ : TFL_Versions<["split_v"], "1.13.1 2.3 2.23", [TFL_Float8<3>] # TFL_I8>;
defm Of_ : TFL_Versions<["slice"], "1.14 1.14 1.14 2.4 2.5 2.14 2.21 2.23", [
    TFL_Type<8, "f16">, TFL_Type<7, "i4">, TFL_Type<6, "u32">, TFL_When<5, "input.rank > 4">,
    TFL_Type<4, "i16">, TFL_Type<3, "string">] # TFL_I8>;
defm Of_ : TFL_Versions<["strided_slice"], "1.6 1.14 2.1 2.2 2.5 2.6 2.14 2.14", [
    TFL_When<8, "offset">, TFL_Type<7, "u32">, TFL_When<6, "ellipsis_mask or new_axis_mask">,
    TFL_Type<5, "string">, TFL_When<4, "input.rank > 4">, TFL_Type<3, "bool">] # TFL_I8>;
defvar TFL_PadRules =
    [TFL_Float8<6>, TFL_Type<5, "bool">, TFL_When<4, "input.rank > 4">] # TFL_I16I8;
defm Of_ : TFL_Versions<["pad"], "1.5 1.14 2.4 2.6 2.20 2.23", TFL_PadRules>;
defm Of_ : TFL_Versions<["padv2"], "1.9 1.14 2.4 2.6 2.20 2.23", TFL_PadRules>;
defm Of_ : TFL_Versions<["mirror_pad"], "1.13.1 2.3 2.12", TFL_I16I8>;
defm Of_ : TFL_Versions<["transpose"], "1.6 1.14 1.15 2.3 2.4 2.12 2.14.4 2.22 2.23", [
    TFL_Type<9, "f16">, TFL_When<8, "input.rank > 6 or input.type == 'bf16'">, TFL_Type<7, "i4">,
    TFL_When<6, "input.rank == 6">, TFL_Type<5, "i16">, TFL_When<4, "input.rank == 5">,
    TFL_Type<3, "bool">] # TFL_I8>;
defm Of_ : TFL_Versions<["gather"], "1.6 1.14 1.15 2.4 2.5 2.13 2.15 2.23", [
    TFL_Float8<8>, TFL_Type<7, "i4">, TFL_Type<6, "i16", "indices">, TFL_When<5, "batch_dims">,
    TFL_Type<4, "i16">, TFL_Type<3, "bool">] # TFL_I8>;
defm Of_ : TFL_Versions<["tile"], "1.10.1 2.2 2.8", [TFL_Type<3, "i8">, TFL_Type<2, "string">]>;
defm Of_ : TFL_Versions<["squeeze"], "1.6 2.5", [TFL_Type<2, "string">]>;
defm Of_ : TFL_Versions<["resize_bilinear"], "1.7 1.14 2.2 2.5",
    [TFL_Type<4, "i16">, TFL_When<3, "half_pixel_centers">] # TFL_I8>;
defm Of_ : TFL_Versions<["resize_nearest_neighbor"], "1.13.1 1.14 2.3 2.4",
    [TFL_Type<4, "i16">, TFL_When<3, "half_pixel_centers or align_corners">] # TFL_I8>;
defm Of_ : TFL_Versions<["space_to_batch_nd", "batch_to_space_nd"], "1.6 1.14 2.3 2.12",
    [TFL_Type<4, "i16">, TFL_When<3, "input.rank != 4">] # TFL_I8>;
defm Of_ : TFL_Versions<["broadcast_to"], "2.5 2.5 2.5 2.23",
    [TFL_Float8<4>, TFL_Type<3, "i8">, TFL_Type<3, "i16">]>;
defm Of_ : TFL_Versions<["topk_v2"], "1.7 1.14 2.13",
    [TFL_When<3, "'i16' in [input.type, k.type, results[1].type]">] # TFL_I8>;
defm Of_ : TFL_Versions<["gather_nd"], "1.14 2.3 2.5 2.13 2.16 2.23", [
    TFL_Float8<6>, TFL_Type<5, "bool">, TFL_Type<4, "i16", "indices">, TFL_Type<3, "i16">,
    TFL_Type<2, "string">]>;
defm Of_ : TFL_Versions<["dynamic_update_slice"], "2.9 2.17 2.19 2.20 2.21 2.22", [
    TFL_Type<6, "bf16">, TFL_Type<5, "i4">, TFL_Type<4, "i16">, TFL_Type<3, "f16">,
    TFL_Type<2, "i64", "start_indices">]>;
defm Of_ : TFL_Versions<["sparse_to_dense"], "1.9 1.14 1.15",
    [TFL_Type<3, "i8", "values">, TFL_Type<3, "u8", "values">, TFL_Type<2, "i64", "values">]>;
defm Of_ : TFL_Versions<["reverse_v2"], "1.14 2.2 2.5 2.23",
    [TFL_Float8<4>, TFL_Type<3, "i8">, TFL_Type<2, "bool">]>;
defm Of_ : TFL_Versions<["fill"], "1.13 2.3 2.5 2.12 2.23", [
    TFL_Float8<5, "value">, TFL_Type<4, "f16", "value">, TFL_When<3, "value.type in ['i8', 'i16']">,
    TFL_When<2, "value.type in ['bool', 'string']">]>;
defm Of_ : TFL_Versions<["range"], "1.13 2.14", [TFL_Type<2, "i64">]>;
defm Of_ : TFL_Versions<["where"], "1.14 2.8", [TFL_When<2, "input.type != 'bool'">]>;

// A recurrent layer with float data, and int8 weights at that position.
class TFL_HybridCell<int version, int weights, string also = "true">
    : TFL_When<version, "input.type == 'f32' and operands[" # weights # "].type == 'i8' and " #
                        also>;
defvar TFL_Asymmetric = "asymmetric_quantize_inputs";
defvar TFL_CellRules = [TFL_HybridCell<3, 1, TFL_Asymmetric>, TFL_HybridCell<2, 1>];
defm Of_ : TFL_Versions<["lstm"], "1.7 1.10 1.14 2.3",
    [TFL_HybridCell<4, 2, TFL_Asymmetric>, TFL_HybridCell<3, 2>]>;
defm Of_ : TFL_Versions<["basic_lstm"], "1.7 1.10", [TFL_When<2, "true">]>;
defm Of_ : TFL_Versions<["unidirectional_sequence_lstm"], "1.13.1 1.14 2.3 2.12", [
    TFL_When<4, "diagonal_recurrent_tensors">, TFL_HybridCell<3, 2, TFL_Asymmetric>,
    TFL_HybridCell<2, 2>]>;
defm Of_ : TFL_Versions<["bidirectional_sequence_lstm"], "1.14 1.14 1.14", TFL_CellRules>;
defm Of_ : TFL_Versions<["unidirectional_sequence_rnn", "bidirectional_sequence_rnn"],
                        "1.14 1.14 2.3", TFL_CellRules>;
defm Of_ : TFL_Versions<["rnn"], "1.5 1.14 2.3", TFL_CellRules>;
defm Of_ : TFL_Versions<["svdf"], "1.5 1.14 2.2 2.3",
    [TFL_HybridCell<4, 1, TFL_Asymmetric>, TFL_HybridCell<2, 1>, TFL_Type<3, "i8">]>;

// Builtins that always have version 1, by the release that brought them. The oldest are left out.
defm Of_ : TFL_Versions<["prelu"], "1.8">;
defm Of_ : TFL_Versions<["floor", "neg"], "1.9">;
defm Of_ : TFL_Versions<["expand_dims", "pow", "shape"], "1.10">;
defm Of_ : TFL_Versions<["logical_and", "logical_not", "logical_or", "one_hot", "reduce_any"],
                         "1.11">;
defm Of_ : TFL_Versions<["square", "zeros_like"], "1.12">;
defm Of_ : TFL_Versions<["add_n", "ceil", "elu", "matrix_diag", "matrix_set_diag", "rank",
                         "reverse_sequence", "round", "unique"], "1.14">;
defm Of_ : TFL_Versions<["hard_swish", "while"], "1.15">;
defm Of_ : TFL_Versions<["non_max_suppression_v4", "non_max_suppression_v5", "scatter_nd"], "2.1">;
defm Of_ : TFL_Versions<["densify", "segment_sum", "select_v2"], "2.2">;
defm Of_ : TFL_Versions<["cumsum"], "2.4">;
defm Of_ : TFL_Versions<["call_once", "complex_abs", "conv_3d", "hashtable", "hashtable_find",
                         "hashtable_import", "hashtable_size", "imag", "real", "rfft2d"], "2.5">;
defm Of_ : TFL_Versions<["assign_variable", "broadcast_args", "conv_3d_transpose", "read_variable",
                         "reduce_all", "var_handle"], "2.6">;
defm Of_ : TFL_Versions<["bucketize", "multinomial", "random_standard_normal", "random_uniform"],
                         "2.8">;
defm Of_ : TFL_Versions<["atan2", "relu_0_to_1", "unsorted_segment_max", "unsorted_segment_prod",
                         "unsorted_segment_sum"], "2.10">;
defm Of_ : TFL_Versions<["unsorted_segment_min"], "2.11">;
defm Of_ : TFL_Versions<["bitcast", "bitwise_xor", "right_shift"], "2.13">;
defm Of_ : TFL_Versions<["dilate", "reduce_window"], "2.15">;
defm Of_ : TFL_Versions<["stablehlo_composite"], "2.17">;

#endif
