// Decides whether a run's output is known to compute the same results as its source. Only then may
// it overwrite the source, so anything not known to be exact counts as a change. Each function
// returns the reason for a possible change, or an empty string.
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

/// Checks the rewrites that placement has applied. Built-in rewrites that are on by default count
/// as exact: they give the same integers, and the same floats up to rounding.
std::string whyRewritesMayChangeResults(mlir::ModuleOp module, const PlacementSettings &settings);

/// Checks whether MLIR's printing flags omit parts of the module.
std::string whyTextIsIncomplete();

} // namespace tac
