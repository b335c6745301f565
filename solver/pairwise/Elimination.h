// Bucket elimination: exact, in time that is known before it starts.
#pragma once

#include "solver/pairwise/Network.h"

namespace tac::solver {

enum class OrderRule : uint8_t {
  /// Next, the variable with the smallest table. Quick to work out.
  SmallestTable,
  /// Next, the variable that joins the fewest strangers. Slower, and often far better.
  LeastFill,
};

struct EliminationOrder {
  struct Bucket {
    int variable;
    /// Its neighbours at the time it is eliminated, sorted.
    llvm::SmallVector<int, 8> scope;
  };
  std::vector<Bucket> buckets;
  /// Over all tables.
  int64_t entries = 0;
};

/// None if the tables would have more than `mostEntries`.
std::optional<EliminationOrder> planElimination(const Network &network, OrderRule rule,
                                                int64_t mostEntries, Budget &budget);

/// An optimal labelling.
Labelling eliminate(const Network &network, const EliminationOrder &order, Budget &budget);

} // namespace tac::solver
