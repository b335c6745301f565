#pragma once

#include "transforms/placement/Problem.h"

namespace tac {

/// Checks the legality and cost of a placed module, using only its ops and their devices. Returns
/// the first violation or mismatch with `claimedUs`, or nullopt if there is none.
std::optional<std::string> findPlanMismatch(mlir::ModuleOp module, const tfl::Subgraphs &subgraphs,
                                            const PlacementSettings &settings, double claimedUs);

} // namespace tac
