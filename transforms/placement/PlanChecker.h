#pragma once

#include "transforms/placement/Problem.h"

namespace tac {

/// Judges and costs a placed module from its ops and their devices alone. Returns the first way in
/// which it is not a valid plan of that total, and none if it is one.
std::optional<std::string> findPlanMismatch(mlir::ModuleOp module, const tfl::Subgraphs &subgraphs,
                                            const PlacementSettings &settings, double claimedUs);

} // namespace tac
