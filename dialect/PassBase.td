// The base class of the passes over a whole model.

#ifndef TAC_DIALECT_PASSBASE_TD
#define TAC_DIALECT_PASSBASE_TD

include "mlir/Pass/PassBase.td"

class TacPass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = ["::tac::tfl::TFLDialect"];
}

#endif
