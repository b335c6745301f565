// Chooses prices for limits, by Kelley's cutting-plane method.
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
  /// What the cheapest of the plans costs at these prices. No prices give a higher bound.
  double promise;
};

/// The prices, from 0 to `highest`, at which the cheapest of `plans` is costliest.
Prices bestPrices(llvm::ArrayRef<PricedPlan> plans, llvm::ArrayRef<double> highest);

} // namespace tac::solver
