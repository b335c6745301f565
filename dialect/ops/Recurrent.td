// Recurrent layers. Their state operands are variable tensors, which they update in place.

include "dialect/Operator.td"

class TFL_RecurrentOp<string mnemonic, string table, dag operands, dag attributes>
    : TFL_EffectfulOp<mnemonic, table, operands, attributes, [TFL_UpdatesState]>;

// The operands of one LSTM cell that come between its input and its state.
class TFL_LstmCell<string prefix> {
  list<string> gates = ["input", "forget", "cell", "output"];
  list<string> weights = !listconcat(
      !foreach(gate, gates, prefix # "input_to_" # gate # "_weights"),
      !foreach(gate, gates, prefix # "recurrent_to_" # gate # "_weights"),
      !foreach(gate, ["input", "forget", "output"], prefix # "cell_to_" # gate # "_weights"));
  dag operands = !con(
      !dag(ins, !listsplat(TFL_WeightsOrNone, 11), weights),
      !dag(ins, !listsplat(TFL_BiasOrNone, 4), !foreach(gate, gates, prefix # gate # "_gate_bias")),
      !dag(ins, [TFL_WeightsOrNone], [prefix # "projection_weights"]),
      !dag(ins, [TFL_BiasOrNone], [prefix # "projection_bias"]));
}

defvar TFL_LstmOperands = !con((ins TFL_Data:$input), TFL_LstmCell<"">.operands,
    (ins TFL_State:$activation_state, TFL_State:$cell_state,
         TFL_List<"Bias">:$layer_norm_coefficients));
defvar TFL_Hybrid = (ins TFL_OptionalBool:$asymmetric_quantize_inputs);
defvar TFL_LstmAttributes = !con(TFL_FusedActivation, TFL_Hybrid,
                                 (ins TFL_OptionalF32:$cell_clip, TFL_OptionalF32:$proj_clip));
defvar TFL_KernelType = (ins OptionalAttr<TFL_LstmKernelAttr>:$kernel_type);
defvar TFL_RnnOperands = (ins TFL_Data:$input, TFL_Weights:$input_weights,
    TFL_Weights:$recurrent_weights, TFL_BiasOrNone:$bias, TFL_State:$hidden_state);

let work = "WeightsPerInputRow" in {
  def TFL_LstmOp : TFL_RecurrentOp<"lstm", "LSTMOptions", TFL_LstmOperands,
      !con(TFL_LstmAttributes, TFL_KernelType)> {
    let description = "The region is empty. TensorFlow's spelling has it.";
    let regions = (region MaxSizedRegion<0>:$internal);
  }

  def TFL_BasicLstmOp : TFL_RecurrentOp<"basic_lstm", "LSTMOptions",
      (ins TFL_Data:$input, TFL_Data:$previous_activation, TFL_Weights:$weights,
           TFL_BiasOrNone:$bias, TFL_Data:$previous_state),
      !con(TFL_LstmAttributes,
           (ins DefaultValuedAttr<TFL_LstmKernelAttr, "LstmKernel::BASIC">:$kernel_type))> {
    let builtin = "lstm";
    let results = (outs TFL_Data:$activation, TFL_State:$state, TFL_State:$concat_workspace,
                        TFL_State:$activation_workspace);
  }

  def TFL_UnidirectionalSequenceLstmOp : TFL_RecurrentOp<"unidirectional_sequence_lstm",
      "UnidirectionalSequenceLSTMOptions", TFL_LstmOperands,
      !con(TFL_LstmAttributes,
           (ins BoolAttr:$time_major, TFL_OptionalBool:$diagonal_recurrent_tensors))>;

  def TFL_BidirectionalSequenceLstmOp : TFL_RecurrentOp<"bidirectional_sequence_lstm",
      "BidirectionalSequenceLSTMOptions",
      !con((ins TFL_Data:$input), TFL_LstmCell<"fw_">.operands, TFL_LstmCell<"bw_">.operands,
           (ins TFL_State:$fw_activation_state, TFL_State:$fw_cell_state,
                TFL_State:$bw_activation_state, TFL_State:$bw_cell_state,
                TFL_DataOrNone:$aux_input, TFL_List<"Weights">:$aux_weights)),
      !con(TFL_LstmAttributes, (ins BoolAttr:$merge_outputs, BoolAttr:$time_major))> {
    let results = (outs TFL_Data:$fw_output, TFL_Trailing<"Data">:$bw_output);
  }

  def TFL_RnnOp : TFL_RecurrentOp<"rnn", "RNNOptions", TFL_RnnOperands,
      !con(TFL_FusedActivation, TFL_Hybrid)>;

  def TFL_UnidirectionalSequenceRnnOp : TFL_RecurrentOp<"unidirectional_sequence_rnn",
      "SequenceRNNOptions", TFL_RnnOperands,
      !con(TFL_FusedActivation, TFL_Hybrid, (ins BoolAttr:$time_major))>;

  def TFL_BidirectionalSequenceRnnOp : TFL_RecurrentOp<"bidirectional_sequence_rnn",
      "BidirectionalSequenceRNNOptions",
      !con(TFL_RnnOperands,
           (ins TFL_Weights:$bw_input_weights, TFL_Weights:$bw_recurrent_weights,
                TFL_BiasOrNone:$bw_bias, TFL_State:$bw_hidden_state, TFL_DataOrNone:$aux_input,
                TFL_WeightsOrNone:$fw_aux_weights, TFL_WeightsOrNone:$bw_aux_weights)),
      !con(TFL_FusedActivation, TFL_Hybrid, (ins BoolAttr:$time_major, BoolAttr:$merge_outputs))> {
    let results = (outs TFL_Data:$fw_output, TFL_Trailing<"Data">:$bw_output);
  }

  def TFL_SvdfOp : TFL_RecurrentOp<"svdf", "SVDFOptions",
      (ins TFL_Data:$input, TFL_Weights:$feature_weights, TFL_Weights:$time_weights,
           TFL_BiasOrNone:$bias, TFL_State:$activation_state),
      !con(TFL_FusedActivation, TFL_Hybrid, (ins I32Attr:$rank))>;
}
