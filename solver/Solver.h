// The solver's one entry point.
#pragma once

#include "solver/concurrent/Timing.h"

#include "llvm/ADT/StringRef.h"

#include <array>

namespace tac::solver {

enum class Strategy : uint8_t { Optimal, Host, Greedy, Delegate };
inline constexpr std::array<llvm::StringRef, 4> kStrategyNames = {"optimal", "host", "greedy",
                                                                  "delegate"};
inline llvm::StringRef nameOf(Strategy strategy) {
  return kStrategyNames[static_cast<size_t>(strategy)];
}

struct Options {
  Strategy strategy = Strategy::Optimal;
  bool reorder = true;
  /// The search budget, in steps of about a nanosecond. When it runs out, the best plan so far is
  /// returned with a lower bound.
  int64_t workLimit = 500'000'000;
  /// Whether to use variable elimination. Tests turn it off to exercise message passing and
  /// branching, which small problems would never reach.
  bool eliminates = true;
};

struct Baseline {
  Strategy strategy;
  Cost cost;
  bool meetsConstraints;
};

struct Solution {
  /// A plan that meets every constraint, if one was found.
  std::optional<Plan> plan;
  /// The checker's score of `plan`.
  Score score;
  /// A lower bound on the `cost` of any feasible assignment in the plan's op order.
  Cost lowerBound = 0;
  /// If there is no plan: whether the problem is proved infeasible in the source order.
  bool isInfeasible = false;
  /// If there is no plan: the limits that the best unconstrained plan violates.
  std::vector<Violation> violations;
  /// Whether the requested baseline had to be repaired to meet the constraints.
  bool isAmended = false;
  /// The baselines that have a plan. The delegate baseline uses the device that is best for it.
  std::vector<Baseline> baselines;

  /// The cost of the best plan found without rewrites. Set only if the problem has rewrites.
  std::optional<Cost> withoutRewrites;

  /// Set by `schedule`.
  struct Concurrent {
    Concurrency::Mode mode;
    Timing timing;
    /// The total of the serial plan that it started from, and whether that was proved optimal.
    Cost serialTotal;
    bool isSerialOptimal;
  };
  std::optional<Concurrent> concurrent;

  bool isPipelined() const { return concurrent && concurrent->mode == Concurrency::Pipeline; }
  /// The time of one frame.
  Cost latency() const { return concurrent ? concurrent->timing.length : score.total; }
  /// What has been minimized: the period of a pipeline, or else the latency.
  Cost cost() const { return concurrent && isPipelined() ? concurrent->timing.period : latency(); }
  bool isOptimal() const { return plan && lowerBound == cost(); }
};

Solution solve(const Problem &problem, const Options &options = {});

/// Scores the baselines and a given plan, which may violate constraints. The lower bound is 0.
Solution evaluate(const Problem &problem, Plan plan, const Options &options = {});

} // namespace tac::solver
