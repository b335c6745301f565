// What the searches for concurrent plans share.
#pragma once

#include "solver/concurrent/Timing.h"
#include "solver/pairwise/Network.h"

namespace tac::solver {

/// A plan that meets every constraint, with its checked score and timing.
struct TimedPlan {
  Plan plan;
  Score score;
  Timing timing;
};

/// A problem, and how its plans are compared.
struct SchedulingTask {
  const Problem &problem;
  const Concurrency &concurrency;

  /// The objective, and then what breaks ties. The lower plan is the better.
  using Rank = std::pair<Cost, Cost>;
  Rank rankOf(const TimedPlan &own) const {
    return concurrency.mode == Concurrency::Pipeline ? Rank(own.timing.period, own.timing.length)
                                                     : Rank(own.timing.length, own.score.total);
  }

  /// Returns nullopt if the plan breaks a constraint.
  std::optional<TimedPlan> time(Plan plan, Budget &budget) const {
    constexpr int64_t kStepsPerNode = 150, kFixedSteps = 2000;
    budget.spend(kFixedSteps + (kStepsPerNode * problem.nodeCount()));
    Score score = check(problem, plan);
    if (!score.meetsConstraints())
      return std::nullopt;
    Timing timing = timingOf(problem, concurrency, plan, score);
    return TimedPlan{std::move(plan), std::move(score), std::move(timing)};
  }
};

/// For each node, the nodes whose choices go with its own: the ops of the bodies that it calls, and
/// its auxiliary nodes.
std::vector<llvm::SmallVector<int, 0>> followersOf(const Problem &problem);

/// Shortens the schedule by running branches beside each other. The result is never worse.
void overlapBranches(const SchedulingTask &task, bool mayReorder, TimedPlan &best, Budget &budget);

/// Shortens the period by moving runs of ops between devices. The result is never worse.
void balanceLoads(const SchedulingTask &task, TimedPlan &best, Budget &budget);

/// Tries every plan in the order of `best`, if the problem is small, and then in other orders.
/// Returns true if it has proved that `best` is optimal in its order. `weights` are from
/// `workWeights`.
bool searchExhaustively(const SchedulingTask &task, llvm::ArrayRef<double> weights, bool mayReorder,
                        TimedPlan &best, Budget &budget);

} // namespace tac::solver
