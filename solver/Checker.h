// Scores a plan straight from the definition of the objective. It shares no code with the search,
// so that it can judge it.
#pragma once

#include "solver/Problem.h"

namespace tac::solver {

struct Violation {
  enum Kind : uint8_t {
    /// The plan is not one for this problem, or its order breaks a dependency.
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
  /// Positions in the sequence's order; `end` is past the last.
  int begin, end;
  /// False for the start of a body that goes on with its caller's device.
  bool isLaunched;
  /// As written, after rewrites.
  int ops = 0;
};

struct Move {
  int tensor, sourceDevice, destinationDevice;
  Cost cost;
};

/// One run of one sequence, without the bodies that it calls.
struct SequenceScore {
  Cost ops = 0, moves = 0, launches = 0;
  std::vector<Partition> partitions;
  std::vector<Move> transfers;

  Cost total() const { return add(add(ops, moves), launches); }
};

struct Score {
  Cost total = 0;
  std::vector<SequenceScore> sequences;
  /// By device.
  std::vector<int64_t> weightBytes;
  std::vector<Violation> violations;

  bool meetsConstraints() const { return violations.empty(); }
};

Score check(const Problem &problem, const Assignment &choices, const Order &order);
inline Score check(const Problem &problem, const Plan &plan) {
  return check(problem, plan.choices, plan.order);
}

} // namespace tac::solver
