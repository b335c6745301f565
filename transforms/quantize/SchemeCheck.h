#pragma once

#include "transforms/quantize/Options.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Reports a scheme that cannot apply to the types that the model computes in.
mlir::LogicalResult checkSchemeApplies(mlir::ModuleOp module, const Options &options);

} // namespace tac::quantize
