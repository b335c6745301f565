// Passes that bring a model into the form that the later stages expect.

include "dialect/PassBase.td"

def Normalize : TacPass<"tac-normalize"> {
  let summary = "Convert TensorFlow's alternative op forms to the forms that import gives";
  let description = [{
    Regions of `tfl.while` and `tfl.if` become functions. `tfl.control_node`, `quantfork.stats`,
    `tfl.NumericVerify`, constants marked `tfl.is_variable`, LSTM intermediates,
    `tf.entry_function` and `tf_saved_model` names become the ops and attributes of docs/dialect.md.
  }];
}

def InlineCalls : TacPass<"tac-inline-calls"> {
  let summary = "Inline every call, since no runtime has a kernel for one";
  let description = [{
    Ops that outlining and folding repeated are merged again, so this undoes both. The calls that
    tie a `tfl.while` to its subgraphs stay.
  }];
}

def SetInputShapes : TacPass<"tac-set-input-shapes"> {
  let summary = "Fix the shapes of inputs, and infer the shapes that follow from them";
  let description = [{
    Sets `tac.fixed_shape` on each named input, so that rewrites may rely on its sizes. A size that
    cannot be inferred becomes dynamic. It is an error if an op cannot run at the new sizes. No op
    is added or removed.
  }];
  let options = [ListOption<"shapes", "shapes", "std::string", "Each as NAME=1x224x224x3">];
}
