#include "solver/SideConstraint.h"

#include "test/solver/RandomProblem.h"

#include <gtest/gtest.h>

namespace tac::solver {
namespace {

constexpr unsigned kSeeds = 100;

/// A random problem in which every format but the original one adds some noise.
class NoisyProblem {
public:
  explicit NoisyProblem(unsigned seed)
      : problem(randomProblem({.ops = 6, .devices = 2, .forms = 3}, seed)) {
    Dice dice(seed);
    for (const Node &node : problem.nodes) {
      noises.emplace_back();
      for (const Choice &choice : node.choices)
        noises.back().push_back(choice.format == 0 ? 0 : 1 + dice.roll(20));
    }
  }

  double noiseOf(const Assignment &choices) const {
    double sum = 0;
    for (auto [own, choice] : llvm::zip_equal(noises, choices))
      sum += own[choice];
    return sum;
  }

  /// `base` is noise that no choice avoids.
  ConstrainedAssignment within(double limit, double base = 0) const {
    auto usageOf = [&](const Assignment &choices) { return base + noiseOf(choices); };
    Options options;
    options.reorder = false;
    return solveWithin(problem, {noises, usageOf, limit}, options)
        .value_or(ConstrainedAssignment());
  }

  Problem problem;
  std::vector<llvm::SmallVector<double, 4>> noises;
};

TEST(SideConstraint, ALooseLimitLeavesTheOptimum) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    NoisyProblem noisy(seed);
    EXPECT_EQ(noisy.within(1e9).cost, bruteForce(noisy.problem, sourceOrder(noisy.problem)))
        << seed;
  }
}

TEST(SideConstraint, ATightLimitIsMetWithoutGivingUpEveryFormat) {
  int tightened = 0;
  int cheaperThanExact = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    NoisyProblem noisy(seed);
    ConstrainedAssignment free = noisy.within(1e9);
    if (free.usage == 0)
      continue;
    ConstrainedAssignment tight = noisy.within(0.75 * free.usage);
    EXPECT_LE(noisy.noiseOf(tight.choices), 0.75 * free.usage) << seed;
    EXPECT_EQ(tight.usage, noisy.noiseOf(tight.choices)) << seed;
    EXPECT_GE(tight.cost, free.cost) << seed;
    ++tightened;
    cheaperThanExact += tight.cost < noisy.within(0.5).cost ? 1 : 0;
  }
  EXPECT_GT(tightened, kSeeds / 4);
  EXPECT_GT(cheaperThanExact, tightened / 4);
}

TEST(SideConstraint, AnImpossibleLimitGivesTheLeastUsage) {
  for (unsigned seed = 0; seed < kSeeds; ++seed)
    EXPECT_EQ(NoisyProblem(seed).within(1, /*base=*/3).usage, 3) << seed;
}

} // namespace
} // namespace tac::solver
