// Passes that need no device: they bring a model into normal form, and simplify it.

include "dialect/PassBase.td"

def Normalize : TacPass<"tac-normalize"> {
  let summary = "Convert TensorFlow's alternative op forms to the forms that import gives";
  let description = [{
    Regions of `tfl.while` and `tfl.if` become functions. `tfl.control_node`, `quantfork.stats`,
    `tfl.NumericVerify`, constants marked `tfl.is_variable`, LSTM intermediates,
    `tf.entry_function` and `tf_saved_model` names become the ops and attributes of the
    [dialect](dialect.md).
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
  let options = [ListOption<"shapes", "shapes", "std::string", "Each as NAME=1x224x224x3">,
                 Option<"fixesAll", "all", "bool", "false",
                        "Also fix every other input, at its stored shape">];
}

def Simplify : TacPass<"tac-simplify"> {
  let summary = "Fold constants and shapes, cancel transposes and reshapes, and fuse ops";
  let description = [{
    Results stay the same at every input size at which the model runs: integers exactly, and floats
    within rounding. [Simplifying](simplify.md) lists the changes.
  }];
  let options = [Option<"recordSources", "record-sources", "bool", "false",
                        "Set tac.source_ops, so that constraints still select merged ops">];
}

def UnrollLoops : TacPass<"tac-unroll-loops"> {
  let summary = "Unroll loops whose trip count follows from constants";
  let description = [{
    The copies of the body share its constants. A loop stays if its body has side effects, or if it
    would give more than 10,000 ops.
  }];
}
