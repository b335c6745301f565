#include "solver/Baselines.h"

#include "llvm/ADT/StringRef.h"

#include <gtest/gtest.h>

namespace tac::solver {
namespace {

/// One op for each character: '.' runs on the host alone, 'a' also on device 1, 'b' on device 2,
/// and '*' on both. Each op reads the one `stride` before it.
Problem chains(llvm::StringRef ops, int stride) {
  Problem problem;
  problem.devices.resize(3);
  problem.moveTables = {std::vector<Cost>(9)};
  problem.sequences.resize(1);
  for (char op : ops) {
    int index = problem.nodeCount();
    Node &node = problem.nodes.emplace_back(Node{{{0}}, 0});
    if (op == 'a' || op == '*')
      node.choices.push_back({1});
    if (op == 'b' || op == '*')
      node.choices.push_back({2});
    if (index >= stride)
      problem.tensors.push_back({index - stride, {index}});
    problem.sequences[0].nodes.push_back(index);
  }
  return problem;
}

/// The device of each op, in the order that they run.
std::string devices(const Problem &problem, const std::optional<Plan> &plan) {
  std::string text;
  for (int node : plan ? plan->order[0] : std::vector<int>())
    text += std::to_string(deviceOf(problem, plan->choices, node));
  return text;
}

TEST(Baselines, GreedyTakesTheFirstDeviceThatSupportsEachOp) {
  Problem problem = chains("*.ba", 1);
  EXPECT_EQ(devices(problem, greedyPlan(problem)), "1021");
  EXPECT_EQ(devices(problem, hostPlan(problem)), "0000");
}

TEST(Baselines, TiedOpsGoWhereAllCan) {
  Problem problem = chains("*ba.", 1);
  problem.ties = {{0, 1}, {2, 3}};
  EXPECT_EQ(devices(problem, greedyPlan(problem)), "2200");
}

TEST(Baselines, DelegateRegroupsIndependentOps) {
  Problem problem = chains("a.a.", 2);
  Regrouper regrouper(problem);
  EXPECT_EQ(devices(problem, delegatePlan(problem, 1, &regrouper)), "1100");
  EXPECT_EQ(devices(problem, delegatePlan(problem, 1, nullptr)), "1010");
}

TEST(Baselines, DelegateKeepsTheGroupsWithTheMostOps) {
  Problem problem = chains("aa.aaa.a", 1);
  Regrouper regrouper(problem);
  problem.devices[1].minPartitionOps = 2;
  EXPECT_EQ(devices(problem, delegatePlan(problem, 1, &regrouper)), "11011100");
  problem.devices[1].maxPartitions = 1;
  EXPECT_EQ(devices(problem, delegatePlan(problem, 1, &regrouper)), "00011100");
}

TEST(Baselines, NoneExistsWhereTheHostCannotRunAnOp) {
  Problem problem = chains("aa", 1);
  problem.nodes[0].choices = {{1}};
  EXPECT_FALSE(hostPlan(problem));
  EXPECT_EQ(devices(problem, greedyPlan(problem)), "11");
}

} // namespace
} // namespace tac::solver
