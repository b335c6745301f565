// Times a plan whose devices may run at once, directly from the definition.
//
// A partition starts when its device is free and the partitions that it depends on have finished.
// It first receives the tensors that it is the first on its device to read. A model's output leaves
// at the end of the partition that writes it. So if no two partitions are independent, the length
// of the schedule is the serial total.
#pragma once

#include "solver/Checker.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tac::solver {

struct Concurrency {
  enum Mode : uint8_t {
    Serial,
    /// Independent partitions of one frame run at once. The objective is the schedule's length.
    Overlap,
    /// Several frames are in flight too. The objective is the period.
    Pipeline
  };
  Mode mode = Serial;
  /// The delay before a device starts on a result that it has waited for.
  Cost wake = 0;
  /// The pairs of devices that have no link, and so transfer through the host. The lower is first.
  std::vector<std::pair<int, int>> unlinked;
};

/// A *resource* is a device or a link. The devices come first.
using Loads = llvm::SmallVector<Cost, 12>;
inline int resourceCount(const Problem &problem) {
  return problem.deviceCount() * (problem.deviceCount() + 1) / 2;
}

/// Calls `charge` with each resource that a move between two sites keeps busy, and for how long.
void forEachLeg(const Problem &problem, const Concurrency &concurrency, const Tensor &tensor,
                int source, int destination, llvm::function_ref<void(int, Cost)> charge);

/// Whether the sequence is called from outside. Only those are scheduled; a body is part of its op.
inline bool isEntry(const Sequence &sequence) {
  return sequence.caller == kNone && sequence.runs > 0;
}

struct PartitionTiming {
  /// The start of its launch, after the moves that it receives.
  Cost start = 0;
  /// The earlier partitions that it depends on.
  llvm::SmallVector<int, 2> predecessors;
  /// Whether an op in it, or in a body that it calls, has effects that outlive a frame.
  bool hasState = false;
};

struct EntryTiming {
  /// These follow `SequenceScore::partitions` and `SequenceScore::transfers`.
  std::vector<PartitionTiming> partitions;
  std::vector<Cost> transferStarts;
  /// False if running the partitions one after another is no slower.
  bool overlaps = false;
  Cost length = 0;
  /// For each resource, its busy time in one frame.
  Loads loads;
  /// The longest time for which a device holds its state: from the start of its first stateful
  /// partition to the end of its last. The next frame cannot enter that stretch.
  Cost stateSpan = 0;

  Cost period() const { return std::max(stateSpan, *llvm::max_element(loads)); }
};

struct Timing {
  /// By sequence. It is empty for one that is not an entry.
  std::vector<EntryTiming> entries;
  /// The sums over the entries.
  Cost length = 0, period = 0;
};

/// `score` must be the checker's score of a well-formed `plan`.
Timing timingOf(const Problem &problem, const Concurrency &concurrency, const Plan &plan,
                const Score &score);

} // namespace tac::solver
