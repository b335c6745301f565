// Passes that choose an implementation for each op, apply it and check the result.

include "dialect/PassBase.td"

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
  let summary = "Legalizer and cost a placed module again, and compare with the solver's claim";
  let description = [{
    Needs `--config`, and the attributes that `tac-place` sets. It fails if an op is on a device that
    refuses it, if a constraint or a device's limit is broken, or if `tac.total_us` is not the sum of
    the ops, moves and launches. `tac-place` ends with the same check.
  }];
  let constructor = "::tac::createCheckPlan({})";
}
