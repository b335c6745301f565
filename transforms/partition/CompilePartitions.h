#pragma once

#include "cost_models/System.h"

namespace tac {

/// Hands each partition of a device that has a compiler to it, and leaves one custom op in its
/// function. The module must be outlined, with all its constants folded.
llvm::Error compilePartitions(mlir::ModuleOp module, const System &system);

} // namespace tac
