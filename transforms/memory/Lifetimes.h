// When each tensor and scratch buffer of a model is live, and how much memory they need together.
#pragma once

#include "dialect/Bodies.h"
#include "solver/memory/Packing.h"
#include "transforms/memory/Rules.h"

namespace tac::memory {

/// Time counts ops as TFLite Micro does: a body's ops fall within the op that calls it, and a
/// body's tensors are live from its first call to its last.
struct Lifetimes {
  /// With `shares`, a result joins the buffer of an operand that it may overwrite.
  Lifetimes(const tfl::Subgraphs &subgraphs, const Rules &rules, bool shares);

  /// Each has the offset that the model gives its first tensor, if any.
  std::vector<solver::memory::Buffer> buffers;
  /// For each buffer, the tensors that it holds in turn. A scratch buffer has none.
  std::vector<llvm::SmallVector<mlir::Value, 1>> tensors;
  /// The first and last time of each op's first run.
  llvm::DenseMap<mlir::Operation *, std::pair<int, int>> times;
  /// The last time, and how many of the buffers come before those that subgraph 0 does not reach.
  int end = 0;
  size_t reached = 0;
};

/// What a model needs, as it is written.
struct Footprint {
  /// The most that is live at once. With an arena it is the size of the head, gaps included.
  int64_t peakBytes = 0;
  /// With an arena: the size of its tail, and a size of the whole that suffices.
  int64_t bookkeepingBytes = 0, arenaBytes = 0;

  int64_t total() const { return peakBytes + bookkeepingBytes; }
};

Footprint footprintOf(const tfl::Subgraphs &subgraphs, const Rules &rules);

} // namespace tac::memory
