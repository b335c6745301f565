include "mlir/Pass/PassBase.td"

class TacPass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = ["::tac::tfl::TFLDialect"];
}

def Normalize : TacPass<"tac-normalize"> {
  let summary = "Restate TensorFlow's other spellings in the form that import gives";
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

def ApplyRewrites : TacPass<"tac-apply-rewrites"> {
  let summary = "Apply rewrites wherever they fit, whatever a device accepts";
  let options = [ListOption<"names", "names", "std::string", "Rewrites, or .mlir files of them, in order">];
}

def Annotate : TacPass<"tac-annotate"> {
  let summary = "Record which devices accept each op, and why the others do not";
  let description = [{
    Needs `--config`. Sets `tac.supported` and `tac.unsupported`. A device accepts an op only if it
    also accepts the ops that expand its constants; an accelerator must accept its bodies too.
    `tac.offers` lists the rewrites that would let a device run the op, with their costs.
  }];
  let constructor = "::tac::createAnnotate({})";
}

def Place : TacPass<"tac-place"> {
  let summary = "Choose the cheapest device and order for the annotated ops";
  let description = [{
    Needs `--config`, and `tac-annotate` before it. Sets `tac.device`, `tac.inference_type` and
    `tac.partition` on ops, and `tac.total_us` and `tac.lower_bound_us` on the module. It applies the
    rewrites that it chooses, and sets `tac.origin` on their ops.
  }];
  let constructor = "::tac::createPlace({})";
}

def CheckPlan : TacPass<"tac-check-plan"> {
  let summary = "Judge and cost a placed module again, and compare with the solver's claim";
  let description = [{
    Needs `--config`, and the attributes that `tac-place` sets. It fails if an op is on a device that
    refuses it, if a constraint or a device's limit is broken, or if `tac.total_us` is not the sum of
    the ops, moves and launches. `tac-place` ends with the same check.
  }];
  let constructor = "::tac::createCheckPlan({})";
}

def Outline : TacPass<"tac-outline"> {
  let summary = "Move each run of consecutive ops on one device into a function";
  let description = [{
    No op changes its place in the order, so there can be no cycle between partitions, and state is
    touched in the same order as before. Resource handles are repeated in each partition that uses
    them. Constants are passed as arguments.
  }];
}

def WrapComposites : TacPass<"tac-wrap-composites"> {
  let summary = "Make a STABLEHLO_COMPOSITE of each partition on an accelerator";
  let description = [{
    Needs `--config`, and `tac-place` before it. A partition that a composite cannot hold safely
    stays as it is, with a remark.
  }];
  let constructor = "::tac::createWrapComposites({})";
}

def FoldConstants : TacPass<"tac-fold-constants"> {
  let summary = "Copy constants into the functions that they are passed to";
  let description = [{
    By default: i32 and i64 constants, and 32-bit quantized biases. A copy shares its bytes with
    the original. An argument is folded only if every caller passes the same constant.
  }];
  let options = [Option<"foldAllConstants", "fold-all-constants", "bool", "false",
                        "Fold every constant, with the ops that expand it">];
}

def RemoveDeadArguments : TacPass<"tac-remove-dead-arguments"> {
  let summary = "Remove unused arguments of called functions, and the constants that fed them";
}
