#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// The ops that add up values from all items of a batch, such as a `mean` over the first axis. An
/// application can raise the batch size, and with it their ranges and the lengths of their sums.
llvm::DenseSet<mlir::Operation *> batchReductionsIn(mlir::ModuleOp module);

} // namespace tac::quantize
