// Lagrangian relaxation (Everett, "Generalized Lagrange multiplier method", 1963): each choice pays
// a price for its estimate, and the price is bisected for the lowest at which the plan is within
// the limit. Many nodes may change at that price, so the search then finds how few of them must pay
// it. What room that leaves goes to the other nodes, by a second bisection of their price.
#include "solver/SideConstraint.h"

#include <cmath>

namespace tac::solver {

namespace {

class PriceSearch {
public:
  PriceSearch(const Problem &problem, const SideConstraint &constraint, Options options)
      : problem(problem), priced(problem), constraint(constraint), options(options),
        fixedPrices(problem.nodes.size(), kFree) {
    // The many solves leave the order and the last proofs to the caller's final one.
    constexpr int64_t kShareOfWork = 20;
    quick.reorder = false;
    quick.workLimit = std::max<int64_t>(options.workLimit / kShareOfWork, 1);
  }

  std::optional<ConstrainedAssignment> run() {
    std::optional<ConstrainedAssignment> free = attempt(0);
    if (!free) {
      quick = options;
      free = attempt(0);
    }
    if (!free || isWithin(*free))
      return free;
    // At this price, the whole limit is worth as much as the whole plan.
    double even = static_cast<double>(std::max<Cost>(free->cost, 1)) / constraint.limit;
    Bracket bracket{even / kWidestRatio, even, std::move(free->choices), {}};
    if (!raiseUntilWithin(bracket))
      return best;
    bool isLarge = problem.nodeCount() > kLargeProblem;
    if (isLarge)
      keepDevicesOf(bracket);
    for (int round = 0; round < (isLarge ? 1 : 2); ++round) {
      if (round > 0 && !reopen(bracket))
        break;
      bisect(bracket, isLarge ? kSteps / 2 : kSteps);
      splitChanges(bracket, isLarge ? kSteps / 4 : kSteps / 2);
      if (best->usage > kNearlyAll * constraint.limit)
        break;
    }
    return best;
  }

private:
  static constexpr double kFree = -1, kWidestRatio = 1024, kNearlyAll = 0.97;
  static constexpr int kSteps = 8, kLargeProblem = 4000;

  /// The plan at the low price is over the limit, and that at the high price is within it.
  struct Bracket {
    double low, high;
    Assignment atLow, atHigh;
  };

  bool isWithin(const ConstrainedAssignment &own) const { return own.usage <= constraint.limit; }

  std::optional<ConstrainedAssignment> attempt(double price) {
    // The cap is more than any plan costs, and leaves room for sums.
    constexpr auto kMostCharged = static_cast<double>(kMaxCost >> 22);
    for (int node = 0; node < problem.nodeCount(); ++node) {
      const Node &own = problem.nodes[node];
      double rate = (fixedPrices[node] == kFree ? price : fixedPrices[node]) /
                    static_cast<double>(std::max<int64_t>(problem.runs(own.sequence), 1));
      for (auto [choice, original, estimate] :
           llvm::zip(priced.nodes[node].choices, own.choices, constraint.estimates[node]))
        choice.cost = add(original.cost, std::llround(std::fmin(rate * estimate, kMostCharged)));
    }
    Solution solution = solve(priced, quick);
    if (!solution.plan)
      return std::nullopt;
    ConstrainedAssignment own{solution.plan->choices, check(problem, *solution.plan).total,
                              constraint.usageOf(solution.plan->choices)};
    auto rank = [&](const ConstrainedAssignment &one) {
      return std::pair(std::max(one.usage, constraint.limit), one.cost);
    };
    if (!best || rank(own) < rank(*best))
      best = own;
    return own;
  }

  /// Moves one end of the bracket to the price, and returns whether that is the high end.
  bool tryPrice(Bracket &bracket, double price) {
    std::optional<ConstrainedAssignment> own = attempt(price);
    bool isHigh = own && isWithin(*own);
    (isHigh ? bracket.high : bracket.low) = price;
    if (own)
      (isHigh ? bracket.atHigh : bracket.atLow) = std::move(own->choices);
    return isHigh;
  }

  bool raiseUntilWithin(Bracket &bracket) {
    constexpr double kRaise = 16;
    constexpr int kMostRaises = 7;
    double price = bracket.high;
    for (int step = 0; step < kMostRaises; ++step, price *= kRaise)
      if (tryPrice(bracket, price))
        return true;
    return false;
  }

  /// Leaves each node only the host and the devices that it has at the two ends. A price between
  /// them mostly changes formats, and with fewer choices a solve is several times as quick.
  void keepDevicesOf(const Bracket &bracket) {
    for (int node = 0; node < problem.nodeCount(); ++node) {
      std::array kept{problem.host, deviceOf(problem, bracket.atLow, node),
                      deviceOf(problem, bracket.atHigh, node)};
      for (Choice &choice : priced.nodes[node].choices)
        choice.isAllowed &= llvm::is_contained(kept, choice.device);
    }
  }

  /// Looks for a price of the free nodes at which the plan is over the limit again.
  bool reopen(Bracket &bracket) { return !tryPrice(bracket, bracket.high / kWidestRatio); }

  void bisect(Bracket &bracket, int steps) {
    for (int step = 0; step < steps; ++step)
      tryPrice(bracket, std::sqrt(bracket.low * bracket.high));
  }

  /// Of the nodes whose formats differ between the two ends, fixes the first few at the high price.
  void splitChanges(const Bracket &bracket, int steps) {
    std::vector<int> changed;
    for (auto [node, own] : llvm::enumerate(problem.nodes))
      if (own.choices[bracket.atLow[node]].format != own.choices[bracket.atHigh[node]].format &&
          fixedPrices[node] == kFree)
        changed.push_back(static_cast<int>(node));
    auto fixFirst = [&](size_t count) {
      for (auto [index, node] : llvm::enumerate(changed))
        fixedPrices[node] = index < count ? bracket.high : kFree;
    };
    size_t tooFew = 0;
    size_t enough = changed.size();
    for (int step = 0; step < steps && tooFew + 1 < enough; ++step) {
      size_t middle = (tooFew + enough) / 2;
      fixFirst(middle);
      std::optional<ConstrainedAssignment> own = attempt(bracket.low);
      (own && isWithin(*own) ? enough : tooFew) = middle;
    }
    fixFirst(enough);
  }

  const Problem &problem;
  Problem priced;
  const SideConstraint &constraint;
  Options options, quick;
  /// By node: its price, or `kFree` if it pays the one that is being tried.
  std::vector<double> fixedPrices;
  std::optional<ConstrainedAssignment> best;
};

} // namespace

std::optional<ConstrainedAssignment>
solveWithin(const Problem &problem, const SideConstraint &constraint, Options options) {
  options.strategy = Strategy::Optimal;
  return PriceSearch(problem, constraint, options).run();
}

} // namespace tac::solver
