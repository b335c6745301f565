// The plans that other tools would make. They run every op as it is written, and know nothing of
// the user's pins or budgets. Each is none where it could not run at all.
#pragma once

#include "solver/Regroup.h"

namespace tac::solver {

std::optional<Plan> hostPlan(const Problem &problem);

/// Each op on the first device, other than the host, that supports it.
std::optional<Plan> greedyPlan(const Problem &problem);

/// What the LiteRT runtime does with the delegate of one device: it groups the supported ops, and
/// keeps the groups with the most ops, within the device's limits on partitions. Without a
/// regrouper, groups are runs in the source's order.
std::optional<Plan> delegatePlan(const Problem &problem, int device, const Regrouper *regrouper);

} // namespace tac::solver
