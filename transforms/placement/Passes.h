#pragma once

#include "transforms/placement/Problem.h"

#include "dialect/Dialect.h"

#include "mlir/Pass/Pass.h"

namespace tac {

#define GEN_PASS_DECL
#include "transforms/placement/Passes.h.inc"

using PlacementCallback = std::function<void(Placement &)>;

// These report an error when they are run with no settings.
std::unique_ptr<mlir::Pass> createCostSource(SharedSettings settings);
std::unique_ptr<mlir::Pass> createAnnotate(SharedSettings settings);
std::unique_ptr<mlir::Pass> createEnumerate(SharedSettings settings);
std::unique_ptr<mlir::Pass> createSolve(SharedSettings settings);
std::unique_ptr<mlir::Pass> createApplyFormats(SharedSettings settings);
std::unique_ptr<mlir::Pass> createScheduleDevices(SharedSettings settings);
/// `onApplied` is called with the placement after it has been applied to the module.
std::unique_ptr<mlir::Pass> createApplyPlan(SharedSettings settings,
                                            PlacementCallback onApplied = {});
std::unique_ptr<mlir::Pass> createCheckPlan(SharedSettings settings);

/// Calls `inspect` with the current placement. The callback may move from it if no stage follows.
std::unique_ptr<mlir::Pass> createInspectPlacement(PlacementCallback inspect);

} // namespace tac
