#include "solver/Completion.h"

#include "solver/Checker.h"

#include <gtest/gtest.h>

namespace tac::solver {

/// Node 0 holds the inputs and outputs, and 1 -> 2 is a chain beside 3. Op 2 is left out. A move
/// costs 10, and a launch on device 1 costs 5.
static Problem chain(Cost onDevice) {
  Problem problem;
  problem.devices = {{}, {.launch = 5}};
  problem.nodes = {{{{0}}}, {{{1, 1}}, 0}, {{{0, 3}, {1, onDevice}}, 0}, {{{1, 1}}, 0}};
  problem.sequences = {{{1, 2, 3}}};
  problem.tensors = {{0, {1, 3}}, {1, {2}}, {2, {0}}};
  problem.moveTables = {{0, 10, 10, 0}};
  return problem;
}
static const PartialPlan kPartial = {{{}, {1}, {}, {1}}, {{1, 3}}};

TEST(Completion, PutsAnOpWhereItSplitsNoPartition) {
  Problem problem = chain(/*onDevice=*/50);
  Plan plan = complete(problem, kPartial, /*mayMove=*/true).value_or(Plan());
  EXPECT_EQ(plan.order, (Order{{1, 3, 2}}));
  EXPECT_EQ(check(problem, plan).total, 1 + 1 + 3 + 5 + 20);
}

TEST(Completion, WeighsTheLaunchThatAFixedPlaceWouldAdd) {
  Problem problem = chain(/*onDevice=*/7);
  Plan plan = complete(problem, kPartial, /*mayMove=*/false).value_or(Plan());
  EXPECT_EQ(plan.order, (Order{{1, 2, 3}}));
  EXPECT_EQ(check(problem, plan).total, 1 + 1 + 7 + 5 + 20);
}

TEST(Completion, FailsIfADecisionMatchesNoChoice) {
  PartialPlan partial = kPartial;
  partial.decisions[1].device = 0;
  EXPECT_FALSE(complete(chain(1), partial, /*mayMove=*/true));
}

} // namespace tac::solver
