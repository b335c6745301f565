// Orders the steps of a dataflow graph so that the most memory live at once is least.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace tac::solver::memory {

struct Tensor {
  int64_t bytes = 0;
  /// Whether it stays live to the end, as an output does.
  bool isKept = false;
};

struct Step {
  /// Indices of tensors, with no repeats.
  llvm::SmallVector<int, 3> inputs, outputs;
  /// The inputs whose memory the only output may take over, if no later step reads them.
  llvm::SmallVector<int, 2> overwritable;
  /// Steps that must come earlier, beside those that produce its inputs.
  llvm::SmallVector<int, 1> after;
  /// The memory that it needs only while it runs.
  int64_t scratchBytes = 0;
};

/// The steps are listed in a valid order. A tensor that no step produces is live from the start.
struct Dataflow {
  std::vector<Tensor> tensors;
  std::vector<Step> steps;
};

/// Returns the bytes that are live during each step, in the listed order.
std::vector<int64_t> liveBytesOf(const Dataflow &graph);

struct Ordering {
  std::vector<int> order;
  /// The peak of that order, and a peak that no order is under.
  int64_t peakBytes = 0, lowerBoundBytes = 0;
};

/// Keeps the listed order unless it finds a better one. Its time is about in proportion to `work`.
Ordering orderForLeastPeak(const Dataflow &graph, int64_t work = 20'000'000);

} // namespace tac::solver::memory
