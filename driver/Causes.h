// Finds the refusals that cost a plan the most time, and what the user can do about each.
#pragma once

#include "report/Plan.h"
#include "transforms/placement/Settings.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Whether `findCauses` can afford any solve on this module.
bool isSmallEnoughForCauses(mlir::ModuleOp module);

bool hasRefusals(const report::Plan &plan);

/// Returns the causes with the greatest gain first. `module` is the one that placement was given.
/// Each cause takes a solve, so a larger model gets fewer unless `isThorough`.
std::vector<report::Cause> findCauses(mlir::ModuleOp module, const PlacementSettings &settings,
                                      bool isThorough);

} // namespace tac
