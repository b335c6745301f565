#pragma once

#include "report/Plan.h"
#include "transforms/placement/Problem.h"

namespace tac {

/// Describes a placement that has been applied, and not yet outlined.
report::Plan describePlacement(const Placement &placement, const PlacementSettings &settings);

} // namespace tac
