// Ops whose meaning the dialect does not know. They are assumed to have effects.

include "dialect/Operator.td"

let results = (outs TFL_AnyList:$outputs) in {
  def TFL_CustomOp : TFL_EffectfulOp<"custom", "", (ins TFL_AnyList:$inputs),
      (ins StrAttr:$custom_code, OptionalAttr<TFL_Bytes>:$custom_option)>;

  def TFL_GenericOp : TFL_EffectfulOp<"builtin", "", (ins TFL_AnyList:$inputs),
      (ins StrAttr:$kind)> {
    let summary = "A builtin that has no op of its own";
    let description = [{
      The StableHLO group, CALL and DELEGATE, with the name in lower case as `kind`; and builtins
      newer than the schema, with a `kind` such as "builtin_250". Options are in `tfl.options`.
    }];
    let builtin = "";
    list<string> kinds = [
      "call", "delegate", "stablehlo_logistic", "stablehlo_add", "stablehlo_divide",
      "stablehlo_multiply", "stablehlo_maximum", "stablehlo_reshape", "stablehlo_clamp",
      "stablehlo_concatenate", "stablehlo_broadcast_in_dim", "stablehlo_convolution",
      "stablehlo_slice", "stablehlo_custom_call", "stablehlo_reduce", "stablehlo_abs",
      "stablehlo_and", "stablehlo_cosine", "stablehlo_exponential", "stablehlo_floor",
      "stablehlo_log", "stablehlo_minimum", "stablehlo_negate", "stablehlo_or",
      "stablehlo_power", "stablehlo_remainder", "stablehlo_rsqrt", "stablehlo_select",
      "stablehlo_subtract", "stablehlo_tanh", "stablehlo_scatter", "stablehlo_compare",
      "stablehlo_convert", "stablehlo_dynamic_slice", "stablehlo_dynamic_update_slice",
      "stablehlo_pad", "stablehlo_iota", "stablehlo_dot_general", "stablehlo_reduce_window",
      "stablehlo_sort", "stablehlo_while", "stablehlo_gather", "stablehlo_transpose",
      "stablehlo_rng_bit_generator", "stablehlo_shift_left", "stablehlo_cbrt",
      "stablehlo_case"];
    let ownDeclarations = [{
      ::llvm::StringRef getBuiltinName() { return getKind(); }
      static constexpr ::llvm::StringLiteral kKnownKinds[] = {"}] # !interleave(kinds, "\", \"") # [{"};
    }];
  }
}

def TFL_NumericVerifyOp : Op<TFL_Dialect, "NumericVerify"> {
  let summary = "TensorFlow's spelling of the custom op of this name";
  let description = "`tac-normalize` turns it into a `tfl.custom`.";
  let arguments = (ins TFL_Data:$input, TFL_Data:$reference,
                       DefaultValuedOptionalAttr<F32Attr, "0.1">:$tolerance,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$log_if_failed);
  let results = (outs TFL_Data:$difference);
}
