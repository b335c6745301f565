#pragma once

#include "dialect/Interfaces.h"

namespace tac::tfl {

/// How much an op does, by the stored shapes of its tensors.
struct Workload {
  double outputElements = 0;
  double multiplyAccumulates = 0;
  /// Of all operands and results. An op that selects from a tensor touches only what it selects.
  double bytesTouched = 0;
};

Workload workloadOf(Operator op);

} // namespace tac::tfl
