// Local search that turns plans which break limits into plans which meet them.
#pragma once

#include "solver/pairwise/Network.h"

namespace tac::solver {

/// Moves stretches of ops to other devices, each time the move that costs least for what it mends.
/// None if it gets stuck or runs out of work, which does not show that no plan exists.
std::optional<Assignment> repair(const Problem &problem, const Order &order, Assignment choices,
                                 Budget &budget);

/// The cheapest assignment within the limits that starts as one of the two and ends as the other.
std::optional<Assignment> splice(const Problem &problem, const Order &order, const Assignment &a,
                                 const Assignment &b, Budget &budget);

} // namespace tac::solver
