#pragma once

#include "report/Plan.h"
#include "transforms/placement/Problem.h"

namespace tac {

/// Builds the report for a placement that has been applied but not yet outlined.
report::Plan describePlacement(const Placement &placement, const PlacementSettings &settings);

/// Returns an error that lists the ops which fall back to the host, if there are any.
llvm::Error refuseFallbacks(const report::Plan &plan);

} // namespace tac
