// The constraints that each builtin's quantized kernel puts on scales and types. KernelLimits.td
// lists the sizes and scales beyond which a kernel computes wrong results.

#ifndef TAC_DIALECT_QUANTIZATION_TD
#define TAC_DIALECT_QUANTIZATION_TD

// The fields are those of tfl::QuantizationSpec, which describes them.
class TFL_Spec<string ruleName, string activationTypes = "i8 u8 i16"> {
  string rule = ruleName;
  string types = activationTypes;
  int weightAxis = -1;
  string weightsAlone = "Never";
  string fixedRange = "0, 0";
  string usefulInput = "-HUGE_VAL, HUGE_VAL";
  string wholeNumbers = "Loses";
  bit isAbsolute = 0;

  string text = "{::tac::tfl::ScaleRule::" # rule # ", \"" # types # "\", " # weightAxis #
                ", ::tac::tfl::WeightOnlySupport::" # weightsAlone # ", {" # fixedRange # "}, {" #
                usefulInput # "}, ::tac::tfl::WholeNumbers::" # wholeNumbers # ", " #
                !if(isAbsolute, "true", "false") # "}";
}
def TFL_NoSpec : TFL_Spec<"None", "">;

multiclass TFL_Specs<list<string> builtins, string rule, string types = "i8 u8 i16"> {
  foreach builtin = builtins in
    def NAME # builtin : TFL_Spec<rule, types>;
}

let weightsAlone = "Direct" in {
  let weightAxis = 0 in
    defm Spec_ : TFL_Specs<["conv_2d", "fully_connected"], "Product">;
  let weightAxis = 3 in
    defm Spec_ : TFL_Specs<["depthwise_conv_2d"], "Product">;
  defm Spec_ : TFL_Specs<["batch_matmul"], "Product", "i8 i16">;
  // LiteRT has no kernel for 16-bit data.
  defm Spec_ : TFL_Specs<["unidirectional_sequence_lstm"], "Free", "i8">;
  defm Spec_ : TFL_Specs<["lstm", "svdf", "rnn", "unidirectional_sequence_rnn"], "None", "">;
}
let weightsAlone = "Dequantized", weightAxis = 0 in {
  defm Spec_ : TFL_Specs<["transpose_conv"], "Product">;
  defm Spec_ : TFL_Specs<["embedding_lookup"], "None", "">;
}

let wholeNumbers = "Makes" in
  defm Spec_ : TFL_Specs<["ceil", "floor", "floor_div", "round", "sign"], "None", "">;
let wholeNumbers = "Keeps" in {
  // The integer kernels of `floor_mod`, `neg` and `scatter_nd` ignore zero points, and wrap.
  defm Spec_ : TFL_Specs<["add_n", "cast", "cumsum", "floor_mod", "neg", "range", "scatter_nd"],
                         "None", "">;
  defm Spec_ : TFL_Specs<["mul"], "Product">;
  defm Spec_ : TFL_Specs<["add", "sub", "sum"], "Linear">;
  defm Spec_ : TFL_Specs<["abs"], "Linear", "i8 i16">;
  defm Spec_ : TFL_Specs<["reduce_prod"], "Free", "i8 i16">;
  let usefulInput = "0, HUGE_VAL" in
    defm Spec_ : TFL_Specs<["relu"], "Linear">;
  defm Spec_ : TFL_Specs<["max_pool_2d", "maximum", "minimum", "reduce_max", "reduce_min",
                          "resize_nearest_neighbor", "topk_v2"], "Same">;
  // They copy bytes, so all the reads and writes of one variable share a scale.
  defm Spec_ : TFL_Specs<["assign_variable", "read_variable"], "Same">;
  defm Spec_ : TFL_Specs<["one_hot"], "Moves", "i8 u8">;
  // The kernel stores zeros off the diagonal, whatever the zero point.
  defm Spec_ : TFL_Specs<["matrix_diag"], "Same", "i16">;
}

defm Spec_ : TFL_Specs<["leaky_relu", "mean"], "Linear">;
defm Spec_ : TFL_Specs<["prelu"], "Linear", "i8 u8">;
let usefulInput = "0, 6" in
  defm Spec_ : TFL_Specs<["relu6"], "Linear">;
let usefulInput = "0, 1" in
  defm Spec_ : TFL_Specs<["relu_0_to_1"], "Linear", "i8 u8">;
let usefulInput = "-1, 1" in
  defm Spec_ : TFL_Specs<["relu_n1_to_1"], "Linear", "i8 u8">;
let usefulInput = "-3, HUGE_VAL" in
  defm Spec_ : TFL_Specs<["hard_swish"], "Linear", "i8 u8">;
defm Spec_ : TFL_Specs<["squared_difference"], "Free", "i8">;
let usefulInput = "-6, HUGE_VAL" in {
  defm Spec_ : TFL_Specs<["gelu"], "Free">;
  defm Spec_ : TFL_Specs<["elu"], "Free", "i8">;
}
defm Spec_ : TFL_Specs<["sqrt"], "Free", "i8 i16">;
let isAbsolute = 1 in
  defm Spec_ : TFL_Specs<["exp"], "Free", "i8 i16">;
defm Spec_ : TFL_Specs<["log", "rsqrt"], "Singular", "i8 i16">;
let wholeNumbers = "Divides" in
  defm Spec_ : TFL_Specs<["div"], "Singular">;

let fixedRange = "0, 1", usefulInput = "-8, 8" in
  defm Spec_ : TFL_Specs<["logistic"], "Fixed">;
let fixedRange = "-1, 1", usefulInput = "-4, 4" in
  defm Spec_ : TFL_Specs<["tanh"], "Fixed">;
let fixedRange = "-1, 1" in
  defm Spec_ : TFL_Specs<["l2_normalization"], "Fixed", "i8 u8">;
let isAbsolute = 1 in {
  let fixedRange = "0, 1" in
    defm Spec_ : TFL_Specs<["softmax"], "Fixed">;
  let fixedRange = "-15.9375, 0.0625" in
    defm Spec_ : TFL_Specs<["log_softmax"], "Fixed", "i8 u8">;
}

defm Spec_ : TFL_Specs<["average_pool_2d", "resize_bilinear"], "Same">;
defm Spec_ : TFL_Specs<["reshape", "squeeze", "expand_dims", "transpose", "broadcast_to", "slice",
                        "strided_slice", "split", "split_v", "unpack", "gather_nd", "select",
                        "select_v2", "pack", "pad", "padv2", "mirror_pad", "reverse_v2",
                        "space_to_batch_nd", "batch_to_space_nd", "concatenation", "tile", "fill",
                        "dynamic_update_slice", "matrix_set_diag"], "Moves">;
let weightsAlone = "Dequantized" in
  defm Spec_ : TFL_Specs<["gather"], "Moves">;
defm Spec_ : TFL_Specs<["space_to_depth", "depth_to_space", "sparse_to_dense"], "Moves", "i8 u8">;
defm Spec_ : TFL_Specs<["reverse_sequence"], "Moves", "u8 i16">;

defm Spec_ : TFL_Specs<["shape", "rank"], "Reads">;
defm Spec_ : TFL_Specs<["arg_max", "arg_min"], "Reads", "i8 u8">;
defm Spec_ : TFL_Specs<["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"],
                       "Reads">;

#endif
