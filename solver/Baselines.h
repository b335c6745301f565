// Baselines: the plans that other tools would make. They run every op unchanged, and ignore the
// user's pins and budgets. Each function returns nullopt if its plan could not run at all.
#pragma once

#include "solver/Regroup.h"

namespace tac::solver {

std::optional<Plan> hostPlan(const Problem &problem);

/// Puts each op on the first device, other than the host, that supports it.
std::optional<Plan> greedyPlan(const Problem &problem);

/// Imitates the LiteRT runtime with the delegate of one device: groups the supported ops, and keeps
/// the largest groups, within the device's partition limits. Without a regrouper, a group is a run
/// of consecutive ops in source order.
std::optional<Plan> delegatePlan(const Problem &problem, int device, const Regrouper *regrouper);

} // namespace tac::solver
