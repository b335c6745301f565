// Google's TAC passes, under their original names. docs/reference/tac.md lists the differences.

include "mlir/Pass/PassBase.td"

class CompatPass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = ["::tac::tfl::TFLDialect"];
}

// Uses the system of `--config`, or else `tac-legacy`.
class SystemPass<string flag> : CompatPass<flag> {
  let baseClass = "::tac::compat::SystemPass";
}

class ModulePass<string flag> : CompatPass<flag> {
  let baseClass = "::tac::compat::ModulePass";
}

defvar DeviceSpecs = ListOption<"deviceSpecs", "device-specs", "std::string",
                                "The devices to use, in order of preference">;

def TargetAnnotation : SystemPass<"tfl-target-annotation"> {
  let summary = "Give each op to the first listed device that supports it, or else to the host";
  let options = [DeviceSpecs];
}

def RaiseTargetSubgraphs : ModulePass<"tfl-raise-target-subgraphs"> {
  let summary = "Gather ops of one device and inference type into functions";
  let options = [
    Option<"skipRaiseCpuOps", "skip-raise-cpu-ops", "bool", "false", "Leave the host's ops">,
    Option<"ignoreInferenceType", "ignore-inference-type", "bool", "false",
           "Gather by device alone">];
}

def FoldConstantsToSubgraph : CompatPass<"tfl-fold-constants-to-subgraph"> {
  let summary = "Copy constants into the functions that they are passed to, keeping the arguments";
  let options = [Option<"foldAllConstants", "fold-all-constants", "bool", "false",
                        "Fold every constant, not only shapes, axes and quantized biases">];
}

def GetAlternativeSubgraph : ModulePass<"tfl-get-alternative-subgraph"> {
  let summary = "Add a version of each raised function for each device and type that can run it";
  let options = [DeviceSpecs];
}

def DeviceTransformGpu : SystemPass<"tfl-device-transform-gpu"> {
  let summary = "Apply the rewrites of the device called GPU";
}

def DeviceTransformNnapi : SystemPass<"tfl-device-transform-nnapi"> {
  let summary = "Apply the rewrites of the device called NNAPI";
}

def ComputeCost : ModulePass<"tfl-compute-cost"> {
  let summary = "Set tac.cost on each function that has a device";
}

def GetOpCost : SystemPass<"tfl-get-op-cost"> {
  let summary = "Set tac.cost on each op that has a device";
}

def PickSubgraphs : ModulePass<"tfl-pick-subgraphs"> {
  let summary = "Point each call at the version that makes the whole cheapest";
}

def Filter : CompatPass<"tfl-tac-filter"> {
  let summary = "Mark the ops that target annotation is to leave on the host";
  let options = [
    Option<"file", "filters", "std::string", "", "A TacFilters message as a JSON file">,
    Option<"useTestSetting", "use-test-setting", "bool", "false",
           "Use the three filters that TAC has built in">];
}
