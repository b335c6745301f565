// Whether a run's output is known to compute the same as its source. Only then may it replace the
// source, so whatever is not known to be exact counts as a change. Each function returns the
// reason, or an empty string.
#pragma once

#include "driver/Compile.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace tac {

struct PlacementSettings;

std::string whyPassesMayChangeResults(mlir::OpPassManager &passes);

std::string whyOptionsMayChangeResults(const CompileOptions &options);

/// Of the rewrites that placement has applied to the module. The built-in rewrites that are on by
/// default count as exact: they give the same integers, and the same floats within rounding.
std::string whyRewritesMayChangeResults(mlir::ModuleOp module, const PlacementSettings &settings);

/// Of the flags with which MLIR text is printed.
std::string whyTextIsIncomplete();

} // namespace tac
