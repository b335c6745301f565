#pragma once

#include "cost_models/System.h"
#include "solver/Solver.h"

namespace tac {

/// For a solution with no plan: the limits that stand in the way, such as "DSP's max_partitions of
/// 4".
std::string describeLimits(const solver::Solution &solution, const System &system);

} // namespace tac
