#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Returns the ops that reduce over the batch, such as a `mean` over the first axis. An application
/// can raise the batch size, which changes their ranges and the lengths of their sums.
llvm::DenseSet<mlir::Operation *> batchReductionsIn(mlir::ModuleOp module);

} // namespace tac::quantize
