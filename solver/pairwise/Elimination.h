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

/// An optimal labelling, or none if that would take more than `mostSteps`.
std::optional<Labelling> eliminate(const Network &network, OrderRule rule, int64_t mostSteps,
                                   Budget &budget);

} // namespace tac::solver
