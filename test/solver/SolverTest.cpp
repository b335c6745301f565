#include "solver/Solver.h"

#include "solver/IncrementalScore.h"
#include "test/solver/RandomProblem.h"

#include <gtest/gtest.h>

namespace tac::solver {
namespace {

constexpr unsigned kSeeds = 300;

constexpr std::array kShapes = {
    Shape{.name = "Free"},
    Shape{.name = "Precisions", .ops = 6, .devices = 2, .forms = 3},
    Shape{.name = "EightDevices", .ops = 5, .devices = 8},
    Shape{.name = "Pins", .pins = true},
    Shape{.name = "Caps", .caps = true},
    Shape{.name = "Minimums", .minimums = true},
    Shape{.name = "Budgets", .budgets = true},
    Shape{.name = "Ties", .ties = true},
    Shape{.name = "Body", .body = true},
    Shape{.name = "Blocks", .blocks = true},
    Shape{.name = "Rewrites", .ops = 7, .rewrites = true},
    Shape{.name = "RewritesAndLimits",
          .ops = 7,
          .pins = true,
          .caps = true,
          .minimums = true,
          .ties = true,
          .rewrites = true},
    Shape{.name = "Conditions", .ops = 6, .rewrites = true, .conditions = true},
    Shape{.name = "ConditionsAndLimits",
          .ops = 6,
          .pins = true,
          .caps = true,
          .budgets = true,
          .rewrites = true,
          .conditions = true},
    Shape{.name = "PinsAndCaps", .pins = true, .caps = true},
    Shape{.name = "BodyAndLimits", .caps = true, .minimums = true, .body = true},
    Shape{.name = "Everything",
          .pins = true,
          .caps = true,
          .minimums = true,
          .budgets = true,
          .ties = true,
          .body = true},
};

class RandomProblems : public testing::TestWithParam<Shape> {};

INSTANTIATE_TEST_SUITE_P(Solver, RandomProblems, testing::ValuesIn(kShapes),
                         [](const auto &info) { return info.param.name; });

void expectOptimum(const Solution &solution, std::optional<Cost> optimum) {
  ASSERT_EQ(solution.plan.has_value(), optimum.has_value());
  ASSERT_EQ(solution.isInfeasible, !optimum);
  if (!optimum)
    return;
  EXPECT_TRUE(solution.score.meetsConstraints());
  EXPECT_EQ(solution.score.total, optimum);
  EXPECT_TRUE(solution.isOptimal());
}

TEST_P(RandomProblems, MatchBruteForce) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = randomProblem(GetParam(), seed);
    std::optional<Cost> optimum = bruteForce(problem, sourceOrder(problem));
    expectOptimum(solve(problem, {.reorder = false}), optimum);
    expectOptimum(solve(problem, {.reorder = false, .eliminates = false}), optimum);
  }
}

TEST_P(RandomProblems, KeepAValidBoundAtTheWorkLimit) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = randomProblem(GetParam(), seed);
    std::optional<Cost> optimum = bruteForce(problem, sourceOrder(problem));
    Solution solution =
        solve(problem, {.reorder = false, .workLimit = int64_t{100} * seed, .eliminates = false});
    EXPECT_FALSE(solution.isInfeasible && optimum);
    if (!solution.plan)
      continue;
    EXPECT_TRUE(solution.score.meetsConstraints());
    EXPECT_LE(solution.lowerBound, optimum);
  }
}

TEST_P(RandomProblems, ReorderingIsOptimalForItsOrderAndNeverLoses) {
  int reordered = 0;
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = randomProblem(GetParam(), seed);
    Solution inPlace = solve(problem, {.reorder = false});
    Solution solution = solve(problem);
    if (inPlace.plan)
      EXPECT_LE(solution.score.total, inPlace.score.total);
    for (const Baseline &baseline : solution.baselines)
      if (baseline.meetsConstraints)
        EXPECT_LE(solution.score.total, baseline.cost);
    ASSERT_TRUE(solution.plan || !inPlace.plan);
    if (solution.plan && solution.plan->order != sourceOrder(problem)) {
      ++reordered;
      expectOptimum(solution, bruteForce(problem, solution.plan->order));
    }
  }
  EXPECT_GT(reordered, 0);
}

TEST_P(RandomProblems, ChosenBaselinesMeetTheConstraints) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = randomProblem(GetParam(), seed);
    for (const Baseline &baseline : solve(problem).baselines) {
      Solution solution = solve(problem, {.strategy = baseline.strategy});
      EXPECT_EQ(solution.isAmended, !baseline.meetsConstraints);
      EXPECT_TRUE(solution.score.meetsConstraints());
      EXPECT_TRUE(!solution.plan || solution.lowerBound <= solution.score.total);
      if (baseline.meetsConstraints)
        EXPECT_EQ(solution.score.total, baseline.cost);
    }
  }
}

TEST_P(RandomProblems, DraftTracksTheChecker) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = randomProblem(GetParam(), seed);
    Order order = sourceOrder(problem);
    IncrementalScore draft(problem, order, Assignment(problem.nodes.size()));
    Dice dice(seed);
    for (int step = 0; step < 40; ++step) {
      int node = dice.roll(problem.nodeCount());
      draft.set(node, dice.roll(static_cast<int>(problem.nodes[node].choices.size())));
      Score score = check(problem, draft.choices(), order);
      EXPECT_EQ(draft.cost(), static_cast<double>(score.total));
      EXPECT_EQ(draft.violation() == 0, score.meetsConstraints());
    }
  }
}

TEST(Solver, ManyChoicesOnATangledGraphEndAtTheWorkLimit) {
  Problem problem = randomProblem({.ops = 400, .devices = 8, .forms = 2}, 1);
  Options options{.workLimit = 20'000'000};
  Solution solution = solve(problem, options);
  EXPECT_TRUE(solution.plan && solution.score.meetsConstraints());
  EXPECT_GT(solution.lowerBound, 0);
  EXPECT_LT(solution.lowerBound, solution.score.total);
  for (const Baseline &baseline : solution.baselines)
    EXPECT_LT(solution.score.total, baseline.cost);
  EXPECT_EQ(solve(problem, options).score.total, solution.score.total);
}

TEST(Solver, HugeCostsKeepAValidBound) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    Problem problem = randomProblem({.caps = true}, seed);
    for (Node &node : problem.nodes)
      for (Choice &choice : node.choices)
        choice.cost *= Cost{1} << 44;
    Solution solution = solve(problem, {.reorder = false});
    Cost optimum = bruteForce(problem, sourceOrder(problem)).value_or(0);
    EXPECT_LE(solution.lowerBound, optimum);
    EXPECT_LE(solution.score.total - optimum, optimum >> 30);
  }
}

} // namespace
} // namespace tac::solver
