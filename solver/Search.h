// Finds the cheapest assignment within all limits, for one order of the ops.
#pragma once

#include "solver/pairwise/Minimize.h"

namespace tac::solver {

struct SearchOptions {
  /// The budget steps that may be spent closing the gap left by the Lagrangian relaxation.
  int64_t closingSteps = 0;
  bool eliminates = true;
};

struct SearchResult {
  /// The best feasible assignment, if one was found.
  std::optional<Assignment> choices;
  Cost cost = 0;
  Cost bound = 0;
  /// Whether the search was complete. If so, and `choices` is empty, the problem is infeasible.
  bool isExhaustive = false;
  /// The optimum with limits ignored, if it violates them. It may be feasible in another order.
  std::optional<Assignment> unlimited;
};

/// Returns a weak lower bound: the sum of each op's cheapest choice.
Cost trivialLowerBound(const Problem &problem);

/// The result is no more expensive than `seed`, if that is given and feasible.
SearchResult search(const Problem &problem, const Order &order, const Assignment *seed,
                    const SearchOptions &options, Budget &budget);

/// Returns a quick assignment that ignores launch costs and limits, and so does not depend on the
/// order of ops. It need not be optimal.
std::optional<Assignment> solveIgnoringLaunches(const Problem &problem, Cost cutoff,
                                                const SearchOptions &options);

} // namespace tac::solver
