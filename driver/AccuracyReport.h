#pragma once

#include "report/Accuracy.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Removes what quantization has recorded about accuracy from the module, and returns it. The
/// result is nullopt if nothing was rounded or widened.
std::optional<report::Accuracy> takeAccuracy(mlir::ModuleOp module);

} // namespace tac
