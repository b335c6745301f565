// Solves the placement problem for one order, with each limit ignored, priced or enforced.
#pragma once

#include "solver/pairwise/Minimize.h"

namespace tac::solver {

/// How one device's limits are treated in one sequence.
struct PartitionTerms {
  /// The Lagrange multiplier of the partition cap: a cost added for each partition.
  Cost price = 0;
  /// Enforcing a limit multiplies the labels of every op, so it is done only after a violation.
  bool enforcesCap = false;
  bool enforcesMinimum = false;
};

enum class WeightRule : uint8_t {
  Priced,
  /// Counted against the budget whether or not the device uses the weight.
  Reserved,
  Excluded,
};

struct Relaxation {
  explicit Relaxation(const Problem &problem);

  PartitionTerms &terms(int sequence, int device) { return partitions[sequence][device]; }
  /// Returns the device's weight budget minus the reserved weights. The device must have a budget.
  int64_t freeBytes(const Problem &problem, int device) const;

  std::vector<llvm::SmallVector<PartitionTerms, 4>> partitions;
  /// For each device, the price in ticks per byte and, if it has a budget, the rule for each
  /// weight.
  std::vector<double> bytePrices;
  std::vector<std::vector<WeightRule>> weightRules;
  bool chargesLaunches = true;
};

struct RelaxedOptimum {
  /// The best assignment at these prices, if it beats the cutoff. It may violate unenforced limits.
  std::optional<Assignment> choices;
  /// A lower bound on every plan that meets all limits and weight rules. It is at most the cutoff.
  Cost bound = 0;
  /// Set if nothing was solved because the tables would exceed `mostEntries`.
  bool isTooLarge = false;
};

struct RelaxedSearch {
  Cost cutoff;
  int64_t mostEntries;
  bool eliminates;
};

RelaxedOptimum solveRelaxed(const Problem &problem, const Order &order,
                            const Relaxation &relaxation, const RelaxedSearch &search,
                            Budget &budget);

} // namespace tac::solver
