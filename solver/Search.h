// Finds the cheapest assignment within all limits, for one order of the ops.
#pragma once

#include "solver/pairwise/Minimize.h"

namespace tac::solver {

struct SearchOptions {
  /// The steps for closing the gap that pricing the limits leaves. They come out of the budget.
  int64_t closingSteps = 0;
  bool eliminates = true;
};

struct SearchResult {
  /// None if no assignment was found that meets the constraints.
  std::optional<Assignment> choices;
  Cost cost = 0;
  Cost bound = 0;
  /// With no `choices`: whether it is certain that there are none.
  bool isExhaustive = false;
  /// The optimum when limits are ignored, if it breaks them. Another order may let it meet them.
  std::optional<Assignment> unlimited;
};

/// A weak bound: each op at its cheapest, and nothing else.
Cost floorOf(const Problem &problem);

/// The result is no more expensive than `seed`, if there is one and it meets the constraints.
SearchResult search(const Problem &problem, const Order &order, const Assignment *seed,
                    const SearchOptions &options, Budget &budget);

/// A quick, unproved answer for when neither launches nor limits count, which no order affects.
std::optional<Assignment> sketchWithoutLaunches(const Problem &problem, Cost cutoff,
                                                const SearchOptions &options);

} // namespace tac::solver
