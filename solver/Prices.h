// Chooses the prices (Lagrange multipliers) of limits, by Kelley's cutting-plane method.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace tac::solver {

/// A plan seen so far: its cost, and how far it is over each limit (negative if under).
struct PricedPlan {
  double cost;
  std::vector<double> excess;
};

struct Prices {
  std::vector<double> perUnit;
  /// The cost of the cheapest plan at these prices. No prices can give a higher lower bound.
  double bestPossibleBound;
};

/// Returns the prices, between 0 and `highest`, that maximize the cost of the cheapest of `plans`.
Prices bestPrices(llvm::ArrayRef<PricedPlan> plans, llvm::ArrayRef<double> highest);

} // namespace tac::solver
