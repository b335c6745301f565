#include "solver/Checker.h"

#include <gtest/gtest.h>

namespace tac::solver {
namespace {

/// Op 1 feeds ops 2 and 3, and op 3 is the output. Each costs 100 on the host and 10 elsewhere; a
/// move costs 7, and a launch 1000.
Problem fanOut() {
  Problem problem;
  problem.devices = {{}, {.launch = 1000}};
  Node op{{{0, 100}, {1, 10}}, 0};
  problem.nodes = {{{{0}}}, op, op, op};
  problem.moveTables = {{0, 7, 7, 0}};
  problem.tensors = {{0, {1}}, {1, {2, 3}}, {3, {0}}};
  problem.sequences = {{{1, 2, 3}}};
  return problem;
}

Score scoreOf(const Problem &problem, const Assignment &choices) {
  return check(problem, choices, sourceOrder(problem));
}

std::vector<Violation::Kind> kinds(const Score &score) {
  std::vector<Violation::Kind> result(score.violations.size());
  std::ranges::transform(score.violations, result.begin(), &Violation::kind);
  return result;
}

TEST(Checker, MovesATensorOncePerDestination) {
  EXPECT_EQ(scoreOf(fanOut(), {0, 0, 1, 1}).total, 100 + 20 + 1000 + 7 + 7);
}

TEST(Checker, LaunchesEachRun) {
  Problem problem = fanOut();
  EXPECT_EQ(scoreOf(problem, {0, 1, 0, 1}).total, 120 + 2000 + 21);
  EXPECT_EQ(check(problem, {0, 1, 0, 1}, {{1, 3, 2}}).total, 120 + 1000 + 21);
}

TEST(Checker, WeighsASequenceByItsRuns) {
  Problem problem = fanOut();
  problem.sequences[0].runs = 5;
  EXPECT_EQ(scoreOf(problem, {0, 0, 0, 0}).total, 1500);
}

TEST(Checker, RefusesAnOrderThatBreaksADependency) {
  Problem problem = fanOut();
  auto isMalformed = [&](const Order &order) {
    Score score = check(problem, {0, 0, 0, 0}, order);
    return !score.meetsConstraints() && score.violations[0].kind == Violation::Malformed;
  };
  EXPECT_TRUE(isMalformed({{2, 1, 3}}));
  EXPECT_TRUE(isMalformed({{1, 2, 2}}));
  problem.nodes[3].after = {2};
  EXPECT_TRUE(isMalformed({{1, 3, 2}}));
}

TEST(Checker, NamesEachLimitThatIsBroken) {
  Problem problem = fanOut();
  problem.devices[1] = {.maxPartitions = 1, .minPartitionOps = 2};
  EXPECT_EQ(kinds(scoreOf(problem, {0, 1, 0, 1})),
            (std::vector{Violation::PartitionTooSmall, Violation::TooManyPartitions,
                         Violation::PartitionTooSmall}));
  problem.nodes[1].choices[0].isAllowed = false;
  problem.ties = {{1, 2}};
  EXPECT_EQ(kinds(scoreOf(problem, {0, 0, 1, 1})),
            (std::vector{Violation::RuledOut, Violation::BrokenTie}));
}

TEST(Checker, CountsASharedWeightOnce) {
  Problem problem = fanOut();
  problem.weights = {{60, {{1}, {2}}}, {50, {{3}}}};
  problem.devices[1].weightBytes = 100;
  EXPECT_TRUE(scoreOf(problem, {0, 1, 1, 0}).meetsConstraints());
  EXPECT_EQ(kinds(scoreOf(problem, {0, 0, 1, 1})), std::vector{Violation::TooManyWeights});
}

} // namespace
} // namespace tac::solver
