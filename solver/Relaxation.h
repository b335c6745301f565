// Solves the placement problem for one order, with each limit ignored, priced or enforced.
#pragma once

#include "solver/pairwise/Minimize.h"

namespace tac::solver {

/// How one device's limits are treated in one sequence.
struct PartitionTerms {
  /// Charged per partition, and paid back for each that the cap allows.
  Cost price = 0;
  /// Enforced limits multiply the labels of every op, so each is added only once a plan breaks it.
  bool enforcesCap = false;
  bool enforcesMinimum = false;
};

enum class WeightRule : uint8_t {
  Priced,
  /// Counted against the budget whether it is used or not.
  Reserved,
  Excluded,
};

struct Relaxation {
  explicit Relaxation(const Problem &problem);

  PartitionTerms &terms(int sequence, int device) { return partitions[sequence][device]; }
  /// The device's budget less what is reserved. The device must have one.
  int64_t freeBytes(const Problem &problem, int device) const;

  std::vector<llvm::SmallVector<PartitionTerms, 4>> partitions;
  /// By device: ticks per byte, and for a device with a budget, the rule of each weight.
  std::vector<double> bytePrices;
  std::vector<std::vector<WeightRule>> weightRules;
  bool chargesLaunches = true;
};

struct RelaxedOptimum {
  /// The best under the prices, if that beats the cutoff. It may break limits not enforced.
  std::optional<Assignment> choices;
  /// For every plan that meets all limits and the weight rules. At most the cutoff.
  Cost bound = 0;
  /// Nothing was tried, as the tables would exceed `mostEntries`.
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
