#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Erases those of the suspected functions that no op runs any more, and the bodies that only they
/// run.
void eraseBodiesLeftUnused(mlir::ModuleOp module, const llvm::DenseSet<mlir::StringAttr> &suspects);

} // namespace tac
