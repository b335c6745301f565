// Completes a partial plan by placing the missing ops, such as newly inserted conversions.
#pragma once

#include "solver/Problem.h"

namespace tac::solver {

struct PartialPlan {
  struct Decision {
    int device = kNone;
    int variant = 0;
  };
  /// Indexed by node. The device is `kNone` for a missing op, and for a node that is not an op.
  std::vector<Decision> decisions;
  /// Holds the decided ops only.
  Order order;
};

/// Gives each missing op a device and a position in the order. Unless `mayMove` is set, the op
/// keeps its source position. The caller must check the result, which may violate a constraint.
/// Returns nullopt if an op has no choice that matches its decision.
std::optional<Plan> complete(const Problem &problem, const PartialPlan &partial, bool mayMove);

} // namespace tac::solver
