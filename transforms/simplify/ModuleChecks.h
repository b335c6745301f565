#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Refuses a verified module that passes our limits, or whose weights lie outside its folder.
mlir::LogicalResult checkBounds(mlir::ModuleOp module);

} // namespace tac
