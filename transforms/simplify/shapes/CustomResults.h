#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac::shapes {

/// Gives the results of custom ops static shapes, for a runtime whose kernels cannot set them. A
/// result keeps its stored shape, unless the op's options state another.
void fixCustomResults(mlir::ModuleOp module);

} // namespace tac::shapes
