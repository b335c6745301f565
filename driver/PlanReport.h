#pragma once

#include "report/Plan.h"
#include "transforms/placement/Problem.h"

namespace tac {

/// Describes a placement that has been applied, and not yet outlined.
report::Plan describePlacement(const Placement &placement, const PlacementSettings &settings);

/// An error that lists the ops left on the host, if there are any.
llvm::Error refuseFallbacks(const report::Plan &plan);

} // namespace tac
