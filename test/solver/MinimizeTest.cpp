#include "solver/pairwise/Minimize.h"

#include "solver/pairwise/Elimination.h"
#include "test/solver/RandomProblem.h"

#include <gtest/gtest.h>

namespace tac::solver {
namespace {

constexpr Cost kGrain = 64;

/// Dense and frustrated, so that message passing leaves a gap and the search must branch.
Network randomNetwork(unsigned seed) {
  Dice dice(seed);
  Network network;
  for (int variable = 0; variable < 9; ++variable) {
    network.addVariable(2 + dice.roll(2));
    std::generate_n(network.unary(variable), network.labelCount(variable),
                    [&] { return kGrain * dice.roll(5); });
    for (int other = 0; other < variable; ++other)
      if (dice.roll(3) != 0)
        std::generate_n(network.table(network.addEdge(variable, other)),
                        network.labelCount(variable) * network.labelCount(other),
                        [&] { return dice.roll(40) == 0 ? kForbidden : kGrain * dice.roll(20); });
  }
  return network;
}

Cost leastCost(const Network &network) {
  Cost least = kForbidden;
  Labelling labels(network.variableCount());
  for (int digit = 0; digit < network.variableCount();) {
    least = std::min(least, network.evaluate(labels));
    for (digit = 0;
         digit < network.variableCount() && ++labels[digit] == network.labelCount(digit);)
      labels[digit++] = 0;
  }
  return least;
}

Cost costOf(const Network &network, const std::optional<Labelling> &labels) {
  return labels ? std::min(network.evaluate(*labels), kForbidden) : kForbidden;
}

TEST(Minimize, FindsTheOptimumWithAndWithoutElimination) {
  for (unsigned seed = 0; seed < 400; ++seed)
    for (bool eliminates : {false, true}) {
      Network network = randomNetwork(seed);
      Budget budget(INT32_MAX);
      Minimum minimum = minimize(network, {kForbidden, kGrain, eliminates}, budget);
      ASSERT_EQ(minimum.bound, leastCost(network)) << seed;
      ASSERT_EQ(costOf(network, minimum.labels), minimum.bound) << seed;
    }
}

TEST(Minimize, FindsNothingUnderTheOptimum) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Network network = randomNetwork(seed);
    Budget budget(INT32_MAX);
    Cost least = leastCost(network);
    Minimum minimum = minimize(network, {least, 1, false}, budget);
    EXPECT_FALSE(minimum.labels) << seed;
    EXPECT_EQ(minimum.bound, least) << seed;
  }
}

TEST(Minimize, BoundIsValidWhereverTheBudgetEnds) {
  int gaps = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    Network network = randomNetwork(seed);
    Budget budget(int64_t{200} * seed);
    Minimum minimum = minimize(network, {kForbidden, kGrain, false}, budget);
    EXPECT_LE(minimum.bound, leastCost(network)) << seed;
    gaps += minimum.bound < costOf(network, minimum.labels);
  }
  EXPECT_GT(gaps, 0);
}

TEST(Elimination, IsExactInEitherOrderAndKnowsItsLimit) {
  for (unsigned seed = 0; seed < 100; ++seed)
    for (OrderRule rule : {OrderRule::SmallestTable, OrderRule::MinFill}) {
      Network network = randomNetwork(seed);
      Budget budget(0);
      auto order = planElimination(network, rule, INT32_MAX, budget).value_or(EliminationOrder());
      EXPECT_EQ(costOf(network, eliminate(network, order, budget)), leastCost(network));
      EXPECT_FALSE(planElimination(network, rule, order.entries - 1, budget));
    }
}

} // namespace
} // namespace tac::solver
