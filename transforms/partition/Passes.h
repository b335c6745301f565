#pragma once

#include "transforms/placement/Settings.h"

#include "dialect/Dialect.h"

#include "mlir/Pass/Pass.h"

namespace tac {

#define GEN_PASS_DECL
#include "transforms/partition/Passes.h.inc"

/// The pass reports an error if it is run without settings.
std::unique_ptr<mlir::Pass> createWrapComposites(SharedSettings settings);
std::unique_ptr<mlir::Pass> createCompilePartitions(SharedSettings settings);

} // namespace tac
