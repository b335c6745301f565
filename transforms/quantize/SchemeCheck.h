#pragma once

#include "transforms/quantize/Options.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Reports an error if the scheme cannot apply to the precisions that the model computes in.
mlir::LogicalResult checkSchemeApplies(mlir::ModuleOp module, const Options &options);

} // namespace tac::quantize
