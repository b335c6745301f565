// Scores a plan directly from the definition of the objective. The checker shares no code with the
// search, so it is an independent test of the search's results.
#pragma once

#include "solver/Problem.h"

namespace tac::solver {

struct Violation {
  enum Kind : uint8_t {
    /// The plan does not match this problem, or its order violates a dependency.
    Malformed,
    BrokenTie,
    UnmetCondition,
    RuledOut,
    TooManyPartitions,
    PartitionTooSmall,
    TooManyWeights,
  };
  Kind kind;
  int device = kNone;
  int sequence = kNone;
};

struct Partition {
  int device;
  /// Positions in the sequence's order; `end` is exclusive.
  int begin, end;
  /// False for the first partition of a body that continues on its caller's device.
  bool isLaunched;
  /// The number of ops in the partition, after rewrites.
  int ops = 0;
};

struct Move {
  int tensor, sourceDevice, destinationDevice;
  Cost cost;
  int destinationSite;
};

/// The cost of one run of a sequence, excluding the bodies that it calls.
struct SequenceScore {
  Cost ops = 0, moves = 0, launches = 0;
  std::vector<Partition> partitions;
  std::vector<Move> transfers;

  Cost total() const { return add(add(ops, moves), launches); }
};

struct Score {
  Cost total = 0;
  std::vector<SequenceScore> sequences;
  /// The bytes of weights on each device.
  std::vector<int64_t> weightBytes;
  std::vector<Violation> violations;

  bool meetsConstraints() const { return violations.empty(); }
};

Score check(const Problem &problem, const Assignment &choices, const Order &order,
            llvm::ArrayRef<int> breaks = {});
inline Score check(const Problem &problem, const Plan &plan) {
  return check(problem, plan.choices, plan.order, plan.breaks);
}

} // namespace tac::solver
