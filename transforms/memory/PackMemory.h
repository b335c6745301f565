#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac::memory {

/// Removes the model's offline memory plan, so that its ops may change and move again.
void dropOffsets(mlir::ModuleOp module);

} // namespace tac::memory
