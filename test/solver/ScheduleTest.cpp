#include "solver/concurrent/Bounds.h"
#include "solver/concurrent/Scheduler.h"
#include "test/solver/RandomProblem.h"

#include <gtest/gtest.h>

namespace tac::solver {
namespace {

/// The objective, and for a pipeline then its latency.
using Rank = std::pair<Cost, Cost>;

Rank rankOf(const Concurrency &concurrency, const Timing &timing) {
  return concurrency.mode == Concurrency::Pipeline ? Rank(timing.period, timing.length)
                                                   : Rank(timing.length, 0);
}

/// Times every assignment in this order, with every set of breaks if the plan may have any.
Rank bruteForce(const Problem &problem, const Concurrency &concurrency, const Order &order) {
  Rank best(kMaxCost, kMaxCost);
  const std::vector<int> &nodes = order.front();
  unsigned masks = concurrency.mode == Concurrency::Pipeline ? 1 : 1U << nodes.size();
  Plan plan{Assignment(problem.nodes.size()), order, {}};
  for (int carried = 0; carried < problem.nodeCount();) {
    for (unsigned mask = 0; mask < masks; mask += 2) {
      plan.breaks.clear();
      for (auto [position, node] : llvm::enumerate(nodes))
        if ((mask >> position & 1) != 0)
          plan.breaks.push_back(node);
      llvm::sort(plan.breaks);
      if (Score score = check(problem, plan); score.meetsConstraints())
        best = std::min(best, rankOf(concurrency, timingOf(problem, concurrency, plan, score)));
    }
    for (carried = 0; carried < problem.nodeCount() &&
                      ++plan.choices[carried] == std::ssize(problem.nodes[carried].choices);)
      plan.choices[carried++] = 0;
  }
  return best;
}

Problem withCalls(Problem problem) {
  for (auto [index, sequence] : llvm::enumerate(problem.sequences))
    if (sequence.caller != kNone)
      problem.calls.push_back({sequence.caller, static_cast<int>(index), sequence.runs});
  return problem;
}

class Schedules : public testing::TestWithParam<Shape> {};

TEST_P(Schedules, AgreeWithBruteForce) {
  int gains = 0;
  int proofs = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = withCalls(randomProblem(GetParam(), seed));
    Concurrency concurrency{
        seed % 2 == 0 ? Concurrency::Overlap : Concurrency::Pipeline, seed % 3, {}};
    if (seed % 4 < 2)
      concurrency.unlinked.emplace_back(1, 2);
    Solution solution = solve(problem);
    if (!solution.plan)
      continue;
    Cost serial = solution.score.total;
    EXPECT_EQ(timingOf(problem, {}, *solution.plan, solution.score).length, serial);
    schedule(problem, concurrency, {}, {}, solution);
    Score score = check(problem, *solution.plan);
    ASSERT_TRUE(score.meetsConstraints());
    Rank rank = rankOf(concurrency, timingOf(problem, concurrency, *solution.plan, score));
    EXPECT_EQ(rank.first, solution.cost());
    EXPECT_LE(solution.cost(), serial);

    Rank best = bruteForce(problem, concurrency, solution.plan->order);
    EXPECT_LE(solution.lowerBound, best.first);
    // A small problem is searched in full, which hides the bounds.
    Budget budget(1'000'000);
    auto weights = workWeights(problem);
    EXPECT_LE(solution.isPipelined() ? periodBound(problem, solution.plan->order, weights, budget)
                                     : lengthBound(problem, weights),
              best.first);
    if (problem.sequenceCount() == 1 && !GetParam().conditions)
      EXPECT_EQ(rank, best);
    gains += solution.cost() < serial;
    proofs += solution.isOptimal();
  }
  EXPECT_GT(gains, 10);
  EXPECT_GT(proofs, 0);
}

INSTANTIATE_TEST_SUITE_P(
    , Schedules,
    testing::Values(Shape{.name = "plain", .ops = 6},
                    Shape{.name = "limits",
                          .ops = 6,
                          .pins = true,
                          .caps = true,
                          .minimums = true,
                          .budgets = true},
                    Shape{.name = "blocks", .ops = 6, .ties = true, .blocks = true},
                    Shape{.name = "body", .ops = 7, .body = true},
                    Shape{.name = "rewrites", .ops = 6, .rewrites = true, .conditions = true}),
    [](const auto &info) { return std::string(info.param.name); });

} // namespace
} // namespace tac::solver
