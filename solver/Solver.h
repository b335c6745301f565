// The solver's one entry point.
#pragma once

#include "solver/Checker.h"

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
  /// In steps of about a nanosecond. At the limit the best plan so far is returned, with its gap.
  int64_t workLimit = 500'000'000;
  /// False leaves all to message passing and branching, which small tests would never reach.
  bool eliminates = true;
};

struct Baseline {
  Strategy strategy;
  Cost cost;
  bool meetsConstraints;
};

struct Solution {
  /// It meets every constraint. None if no such plan was found.
  std::optional<Plan> plan;
  /// The checker's score of `plan`.
  Score score;
  /// No assignment within the constraints is cheaper, in the plan's order.
  Cost lowerBound = 0;
  /// With no plan: whether it is certain that the source's order has none.
  bool isInfeasible = false;
  /// With no plan: what the best plan breaks when limits are ignored.
  std::vector<Violation> violations;
  /// Whether a baseline that was asked for had to be changed to meet the constraints.
  bool isAmended = false;
  /// Those that can run. The delegate's is that of the device with which it does best.
  std::vector<Baseline> baselines;

  /// The cost of the plan that is found with no rewrite, if there are any to choose.
  std::optional<Cost> withoutRewrites;

  bool isOptimal() const { return plan && lowerBound == score.total; }
};

Solution solve(const Problem &problem, const Options &options = {});

/// Scores a given plan, which may break constraints, beside the baselines. Its lower bound is 0.
Solution evaluate(const Problem &problem, Plan plan, const Options &options = {});

} // namespace tac::solver
