// Passes that apply rewrites without asking the solver.

include "dialect/PassBase.td"

def ApplyRewrites : TacPass<"tac-apply-rewrites"> {
  let summary = "Apply rewrites wherever they fit, whatever a device accepts";
  let options = [ListOption<"names", "names", "std::string", "Rewrites, or .mlir files of them, in order">];
}
