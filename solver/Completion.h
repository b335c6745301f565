// Completes a plan that leaves out some ops, such as the conversions that its formats call for.
#pragma once

#include "solver/Problem.h"

namespace tac::solver {

struct PartialPlan {
  struct Decision {
    int device = kNone;
    int variant = 0;
  };
  /// By node. The device is `kNone` for an op that is left out, and for a node that is no op.
  std::vector<Decision> decisions;
  /// Holds the decided ops only.
  Order order;
};

/// Gives each op that is left out a device, and a place in the order. Unless `mayMove` is set, that
/// is its place in the source. The result must be checked, since it may break a constraint. There
/// is none if an op has no choice that matches its decision.
std::optional<Plan> complete(const Problem &problem, const PartialPlan &partial, bool mayMove);

} // namespace tac::solver
