// Ops with bodies. Each body is a subgraph of the file, and a function of the module.

include "dialect/Operator.td"

def TFL_WhileOp : TFL_EffectfulOp<"while", "WhileOptions", (ins TFL_AnyList:$inputs),
    (ins TFL_OptionalBool:$is_stateless), [TFL_Loops, SingleBlockImplicitTerminator<"YieldOp">]> {
  let description = [{
    In normal form each region passes its arguments to one function and yields what that returns.
    `tac-normalize` brings other regions into this form.
  }];
  let results = (outs TFL_AnyList:$outputs);
  let regions = (region SizedRegion<1>:$cond, SizedRegion<1>:$body);
  let hasRegionVerifier = 1;
}

def TFL_CallOnceOp : TFL_EffectfulOp<"call_once", "CallOnceOptions", (ins),
    (ins StrAttr:$session_init_function), [TFL_RunsOnce]> {
  let results = (outs);
}

def TFL_CompositeOp : TFL_EffectfulOp<"stablehlo_composite", "StableHLOCompositeOptions",
    (ins TFL_AnyList:$inputs),
    (ins OptionalAttr<StrAttr>:$name, FlatSymbolRefAttr:$decomposition,
         OptionalAttr<TFL_Bytes>:$composite_attributes,
         OptionalAttr<TFL_StringEnum<["FLEXBUFFERS"]>>:$composite_attributes_format,
         TFL_OptionalI32:$version)> {
  let results = (outs TFL_AnyList:$outputs);
}

def TFL_RegionIfOp : Op<TFL_Dialect, "if", [NoRegionArguments,
                                           SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "A conditional whose branches are regions";
  let description = "`tac-normalize` turns it into a `tf.If`, which is how IF is imported.";
  let arguments = (ins TFL_Index:$condition);
  let results = (outs TFL_AnyList:$outputs);
  let regions = (region SizedRegion<1>:$then_region, SizedRegion<1>:$else_region);
  let hasRegionVerifier = 1;
}

def TFL_ControlNodeOp : Op<TFL_Dialect, "control_node"> {
  let summary = "Wraps one op, to order it after others";
  let description = [{
    TensorFlow's spelling of a control edge. `tac-normalize` turns it into the attributes
    `tfl.control_id` and `tfl.control_after` on the wrapped op.

        %y, %done = tfl.control_node(%earlier) controls "tfl.neg"(%x) : (tensor<f32>) -> tensor<f32>
  }];
  defvar token = Type<CPred<"::llvm::isa<::tac::tfl::ControlType>($_self)">, "control token">;
  let arguments = (ins Variadic<token>:$after);
  let results = (outs Variadic<AnyType>:$outputs, token:$done);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def TFL_YieldOp : Op<TFL_Dialect, "yield", [Pure, Terminator]> {
  let summary = "Ends a region";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::ValueRange()); }]>];
}
