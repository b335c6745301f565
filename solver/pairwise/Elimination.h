// Bucket elimination: exact minimization whose running time is known in advance.
#pragma once

#include "solver/pairwise/Network.h"

namespace tac::solver {

enum class OrderRule : uint8_t {
  /// Eliminate the variable with the smallest table next. This order is quick to compute.
  SmallestTable,
  /// Eliminate the variable that adds the fewest edges next (min-fill). This order is slower to
  /// compute, and often much better.
  MinFill,
};

struct EliminationOrder {
  struct Bucket {
    int variable;
    /// The variable's neighbours at the time it is eliminated, sorted.
    llvm::SmallVector<int, 8> scope;
  };
  std::vector<Bucket> buckets;
  /// The total number of entries in all tables.
  int64_t entries = 0;
};

/// Returns an elimination order, or nullopt if its tables would have more than `mostEntries`
/// entries.
std::optional<EliminationOrder> planElimination(const Network &network, OrderRule rule,
                                                int64_t mostEntries, Budget &budget);

/// Returns an optimal labelling.
Labelling eliminate(const Network &network, const EliminationOrder &order, Budget &budget);

} // namespace tac::solver
