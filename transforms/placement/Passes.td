// Passes that choose an implementation for each op, apply it and check the result.

include "dialect/PassBase.td"

def CostSource : TacPass<"tac-cost-source"> {
  let summary = "Record the model's predicted time on the host, before other passes change it";
  let description = [{
    Needs `--config`. Sets `tac.source_us` on the module, unless the host has no cost for some op.
  }];
  let constructor = "::tac::createCostSource({})";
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

def Enumerate : TacPass<"tac-enumerate"> {
  let summary = "List the implementations of each annotated op, and build the solver's problem";
  let description = [{
    Needs `--config`, and `tac-annotate` before it. An implementation is a device, number formats and
    a rewrite, with its cost. Other formats than the op's own are listed under `--precision=auto`.
  }];
  let options = [Option<"show", "show", "bool", "false", "Set tac.implementations on each op">];
  let constructor = "::tac::createEnumerate({})";
}

def Solve : TacPass<"tac-solve"> {
  let summary = "Choose the cheapest implementations, and an order for the ops";
  let description = [{
    Needs `tac-enumerate` directly before it. Sets `tac.total_us` and `tac.lower_bound_us` on the
    module, and changes no op.
  }];
  let constructor = "::tac::createSolve({})";
}

def ApplyFormats : TacPass<"tac-apply-formats"> {
  let summary = "Apply the chosen number formats and decompositions of composites";
  let description = [{
    Needs `tac-solve` directly before it. Each conversion becomes an op of the plan.
  }];
  let constructor = "::tac::createApplyFormats({})";
}

def ScheduleDevices : TacPass<"tac-schedule-devices"> {
  let summary = "Change the plan so that devices work at once";
  let description = [{
    Needs `tac-apply-formats` directly before it. On a concurrent system it runs independent branches
    beside each other, and under `--objective=throughput` it balances the devices' loads. Otherwise
    it changes nothing.
  }];
  let constructor = "::tac::createScheduleDevices({})";
}

def ApplyPlan : TacPass<"tac-apply-plan"> {
  let summary = "Apply the chosen rewrites, devices and order";
  let description = [{
    Needs `tac-solve`, or a stage after that, directly before it. Sets `tac.device`,
    `tac.inference_type` and `tac.partition` on ops, and `tac.origin` on those that a rewrite gives.
  }];
  let constructor = "::tac::createApplyPlan({})";
}

def CheckPlan : TacPass<"tac-check-plan"> {
  let summary = "Check a placed module's legality, and compare its cost with the solver's total";
  let description = [{
    Needs `--config`, and the attributes that the stages before it set. It fails if an op is on a device that
    refuses it, if a constraint or a device's limit is broken, or if `tac.total_us` is not the sum of
    the ops, moves and launches.
  }];
  let constructor = "::tac::createCheckPlan({})";
}
