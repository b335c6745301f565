#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Erases the functions in `suspects` that have no callers left, and the bodies that only they run.
void eraseBodiesLeftUnused(mlir::ModuleOp module, const llvm::DenseSet<mlir::StringAttr> &suspects);

} // namespace tac
