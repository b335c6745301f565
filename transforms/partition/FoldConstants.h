#pragma once

#include "transforms/simplify/Calls.h"

namespace tac {

/// Copies constants into the functions that they are passed to, leaving the arguments in place.
/// Unless `foldsAll` is set, only shapes, axes and quantized biases are copied.
void foldConstants(mlir::ModuleOp module, bool foldsAll, Copier &copier,
                   bool includesPublic = false);

} // namespace tac
