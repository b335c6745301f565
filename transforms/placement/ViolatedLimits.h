#pragma once

#include "cost_models/System.h"
#include "solver/Solver.h"

namespace tac {

/// Describes the limits that prevent a plan, such as "DSP's max_partitions of 4".
std::string describeLimits(const solver::Solution &solution, const System &system);

} // namespace tac
