#pragma once

#include "transforms/placement/Problem.h"

#include "dialect/Dialect.h"

#include "mlir/Pass/Pass.h"

namespace tac {

#define GEN_PASS_DECL
#include "transforms/Passes.h.inc"

/// These report an error when run with no settings.
std::unique_ptr<mlir::Pass> createAnnotate(std::shared_ptr<const PlacementSettings> settings);
/// `onPlaced` sees the finished placement, after it has been applied.
std::unique_ptr<mlir::Pass> createPlace(std::shared_ptr<const PlacementSettings> settings,
                                        std::function<void(const Placement &)> onPlaced = {});
std::unique_ptr<mlir::Pass> createCheckPlan(std::shared_ptr<const PlacementSettings> settings);

std::unique_ptr<mlir::Pass> createWrapComposites(std::shared_ptr<const PlacementSettings> settings);

/// Makes the passes known by name. `settings` is called whenever one is added to a pipeline.
void registerPasses(const std::function<std::shared_ptr<const PlacementSettings>()> &settings);

} // namespace tac
