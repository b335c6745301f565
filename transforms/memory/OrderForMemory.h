#pragma once

#include "dialect/Bodies.h"
#include "transforms/memory/Rules.h"

namespace tac::memory {

struct OrderResult {
  bool hasMovedOps = false;
  /// How much lower the peak of another order may be. It is 0 if this order is proved the best.
  int64_t gapBytes = 0;
};

/// Does the work of `tac-order-for-memory`.
OrderResult orderForMemory(const tfl::Subgraphs &subgraphs, const Rules &rules);

} // namespace tac::memory
