#pragma once

#include "transforms/placement/Problem.h"

#include "dialect/Dialect.h"

#include "mlir/Pass/Pass.h"

namespace tac {

#define GEN_PASS_DECL
#include "transforms/placement/Passes.h.inc"

/// These report an error when they are run with no settings.
std::unique_ptr<mlir::Pass> createAnnotate(SharedSettings settings);
std::unique_ptr<mlir::Pass> createPlace(SharedSettings settings,
                                        std::function<void(const Placement &)> onPlaced = {});
std::unique_ptr<mlir::Pass> createCheckPlan(SharedSettings settings);

} // namespace tac
