// Solves a problem under one more constraint: a limit on a quantity that all choices contribute to.
#pragma once

#include "solver/Solver.h"

namespace tac::solver {

struct SideConstraint {
  /// By node and choice: about how much of the quantity the choice uses. It guides the search.
  std::vector<llvm::SmallVector<double, 4>> estimates;
  /// Returns how much an assignment really uses.
  llvm::function_ref<double(const Assignment &)> usageOf;
  double limit = 0;
};

struct ConstrainedAssignment {
  Assignment choices;
  /// The cost in the problem itself.
  Cost cost = 0;
  double usage = 0;
};

/// Returns the cheapest assignment that was found within the limit, or else the one that uses the
/// least. Returns nullopt if the problem has no plan at all.
std::optional<ConstrainedAssignment> solveWithin(const Problem &problem,
                                                 const SideConstraint &constraint, Options options);

} // namespace tac::solver
