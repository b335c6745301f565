// Passes that apply rewrites without asking the solver.

include "dialect/PassBase.td"

def ApplyRewrites : TacPass<"tac-apply-rewrites"> {
  let summary = "Apply rewrites wherever they match, regardless of device support";
  let options = [ListOption<"names", "names", "std::string", "Rewrites, or .mlir files of them, in order">];
}

def Decompose : TacPass<"tac-decompose"> {
  let summary = "Force rewrites as --decompose does";
  let description = [{
    Unlike `tac-apply-rewrites`, it sets `tac.origin`, erases the bodies of composites that it
    replaces, and fails if a name fits no op.
  }];
  let options = [ListOption<"names", "names", "std::string", "Rewrites, or .mlir files of them, in order">];
  let constructor = "::tac::createDecompose({}, {})";
}
