// Plans for devices that run at once. Both objectives are NP-hard, and neither is a sum over ops.
// So the serial optimum is improved by local search and compared with a lower bound, and only a
// small problem is then searched in full.
#include "solver/concurrent/Scheduler.h"

#include "solver/concurrent/Bounds.h"
#include "solver/concurrent/Searches.h"

namespace tac::solver {

std::vector<llvm::SmallVector<int, 0>> followersOf(const Problem &problem) {
  std::vector<llvm::SmallVector<int, 0>> followers(problem.nodes.size());
  for (int node = 0; node < problem.nodeCount(); ++node) {
    const Node &own = problem.nodes[node];
    int leader = own.auxiliaryOf == kNone ? node : own.auxiliaryOf;
    while (problem.nodes[leader].sequence != kNone &&
           problem.sequences[problem.nodes[leader].sequence].caller != kNone)
      leader = problem.sequences[problem.nodes[leader].sequence].caller;
    if (leader != node)
      followers[leader].push_back(node);
  }
  return followers;
}

static Problem withFrozenVariants(Problem problem, llvm::ArrayRef<int> frozen, const Plan &plan) {
  for (int node : frozen) {
    int variant = problem.nodes[node].choices[plan.choices[node]].variant;
    for (Choice &choice : problem.nodes[node].choices)
      choice.isAllowed &= choice.variant == variant;
  }
  return problem;
}

/// Improves `best`, and returns whether it is now proved optimal.
static bool improve(const SchedulingTask &task, const Options &options,
                    llvm::ArrayRef<double> weights, TimedPlan &best) {
  // Overlap is sought on every plan for a concurrent system, so it gets a small share of the work.
  bool isPipeline = task.concurrency.mode == Concurrency::Pipeline;
  Budget local(options.workLimit / (isPipeline ? 1 : 20));
  Budget exact(options.workLimit / (isPipeline ? 10 : 100));
  if (isPipeline)
    balanceLoads(task, best, local);
  else
    overlapBranches(task, options.reorder, best, local);
  TimedPlan exhaustive = best;
  bool isProved = searchExhaustively(task, weights, options.reorder, exhaustive, exact);
  // A search that is cut short leaves plans of many partitions, which must gain enough to be kept.
  constexpr Cost kLeastGainDivisor = 50;
  Cost before = task.rankOf(best).first;
  if (isProved || before - task.rankOf(exhaustive).first > before / kLeastGainDivisor)
    best = std::move(exhaustive);
  return isProved;
}

void schedule(const Problem &problem, const Concurrency &concurrency, const Options &options,
              llvm::ArrayRef<int> frozen, Solution &solution) {
  Plan &serial = *solution.plan; // NOLINT(bugprone-unchecked-optional-access)
  TimedPlan best{serial, solution.score, timingOf(problem, concurrency, serial, solution.score)};
  Solution::Concurrent result{concurrency.mode, {}, solution.score.total, solution.isOptimal()};
  bool isPipeline = concurrency.mode == Concurrency::Pipeline;
  // Where nothing can overlap, the serial claim stands.
  if (isPipeline || (problem.deviceCount() > 1 && !isChain(problem, serial.order))) {
    llvm::SmallVector<double, 4> weights = workWeights(problem);
    std::optional<Problem> restricted;
    if (!frozen.empty())
      restricted = withFrozenVariants(problem, frozen, serial);
    SchedulingTask task{restricted ? *restricted : problem, concurrency};
    bool isProved = options.strategy == Strategy::Optimal && improve(task, options, weights, best);
    Budget budget(options.workLimit);
    solution.lowerBound = isProved     ? task.rankOf(best).first
                          : isPipeline ? periodBound(problem, best.plan.order, weights, budget)
                                       : lengthBound(problem, weights);
  }
  result.timing = std::move(best.timing);
  solution.concurrent = std::move(result);
  solution.plan = std::move(best.plan);
  solution.score = std::move(best.score);
}

} // namespace tac::solver
