#pragma once

#include "dialect/Interfaces.h"

namespace tac::tfl {

/// The amount of work that an op does, computed from the working shapes of its tensors.
struct Workload {
  double outputElements = 0;
  double multiplyAccumulates = 0;
  /// The bytes of all operands and results. An op that selects from a tensor touches only what it
  /// selects.
  double bytesTouched = 0;
};

Workload workloadOf(Operator op);

} // namespace tac::tfl
