// The few names from TensorFlow's other dialects that appear in tfl modules.

include "dialect/Operator.td"

def TF_Dialect : Dialect {
  let name = "tf";
  let cppNamespace = "::tac::tf";
}

def TF_IfOp : TFL_EffectfulOp<"If", "IfOptions", (ins TFL_Index:$condition, TFL_AnyList:$inputs),
    (ins FlatSymbolRefAttr:$then_branch, FlatSymbolRefAttr:$else_branch,
         TFL_OptionalBool:$is_stateless), [], TF_Dialect> {
  let summary = "The IF builtin";
  let builtin = "if";
  let results = (outs TFL_AnyList:$outputs);
}
