// Local search that turns infeasible plans into feasible ones.
#pragma once

#include "solver/pairwise/Network.h"

namespace tac::solver {

/// Greedily moves runs of ops to other devices until every constraint holds. Returns nullopt if it
/// gets stuck or exhausts the budget, which does not prove the problem infeasible.
std::optional<Assignment> repair(const Problem &problem, const Order &order, Assignment choices,
                                 Budget &budget);

/// One-point crossover: returns the cheapest feasible assignment that takes a prefix from one of
/// `a` and `b` and the rest from the other, if there is one.
std::optional<Assignment> crossover(const Problem &problem, const Order &order, const Assignment &a,
                                    const Assignment &b, Budget &budget);

} // namespace tac::solver
