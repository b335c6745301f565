#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Returns the ops in loop conditions and bodies that affect when a loop ends. They must stay
/// float, because a quantized counter may never reach its limit.
llvm::DenseSet<mlir::Operation *> loopControlOps(mlir::ModuleOp module);

} // namespace tac::quantize
