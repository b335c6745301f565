// Finds a minimum-cost labelling of a pairwise network by depth-first branch and bound (Land and
// Doig, "An automatic method of solving discrete programming problems", 1960).
//
// At each node of the search, the Reducer shrinks the network and splits it into components. For
// each component, message passing (Dual) gives a lower bound and candidate labellings. If a gap
// remains, the search uses bucket elimination where that is cheap enough, or prunes labels by their
// reduced costs and recurses, or branches on a variable. When the budget runs out, it returns the
// best labelling so far and a lower bound.

#include "solver/pairwise/Minimize.h"

#include "solver/pairwise/Dual.h"
#include "solver/pairwise/Elimination.h"
#include "solver/pairwise/Reducer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace tac::solver {

namespace {

/// The depth limit, which bounds the stack and the number of live copies of the network.
constexpr int kMaxDepth = 64;
constexpr int kSweepsPerLook = 3;
constexpr int kLooksPerStall = 5;
constexpr int kSmallNetwork = 60;
/// Limits on bucket elimination, in table entries.
constexpr int64_t kQuickElimination = 20'000;
constexpr int64_t kLargestElimination = 8'000'000;

Minimum minimizeAt(Network network, const MinimizeOptions &options, int depth, Budget &budget);

/// Minimizes one connected network that the Reducer cannot shrink further.
class CoreSearch {
public:
  CoreSearch(const Network &network, const MinimizeOptions &options, int depth, Budget &budget)
      : network(network), options(options), depth(depth), budget(budget), bestCost(options.cutoff) {
  }

  Minimum run() {
    // Try elimination first only on a small network. On a large one, a few sweeps usually suffice
    // and cost less than finding an elimination order.
    std::optional<EliminationOrder> order;
    if (options.eliminates && network.variableCount() <= kSmallNetwork)
      order = planElimination(network, OrderRule::SmallestTable, kQuickElimination, budget);
    if (order)
      return solveBy(*order);

    Dual dual(network);
    Cost earlierBound = 0;
    for (int look = 1;; ++look) {
      for (int i = 0; i < kSweepsPerLook && dual.bound() < target(); ++i)
        dual.sweep(budget);
      if (dual.bound() < target())
        consider(dual.decode());
      if (dual.bound() >= target() || budget.isSpent())
        return conclude(dual.bound());

      bool isStalled = false;
      if (look % kLooksPerStall == 0) {
        Cost gain = dual.bound() - std::exchange(earlierBound, dual.bound());
        isStalled = gain <= (target() - dual.bound()) / 16;
      }
      // Switch to elimination once the sweeps stall, or have cost as much as elimination would.
      if (order &&
          (isStalled || order->entries <= 2 * look * kSweepsPerLook * network.entryCount()))
        return solveBy(*order);
      if (std::optional<Cost> bound = pruneOrBranch(dual, isStalled))
        return conclude(std::max(*bound, dual.bound()));
      // With small tables, finding an elimination order is expensive relative to a sweep, so delay
      // it.
      bool hasLargeTables = network.entryCount() > 40 * network.variableCount();
      if (options.eliminates && look == (hasLargeTables ? 1 : kLooksPerStall - 1))
        order = planElimination(network, OrderRule::MinFill,
                                std::min(kLargestElimination, budget.left() / 8), budget);
    }
  }

private:
  /// A labelling is an improvement only if it costs less than this.
  Cost target() const { return best ? bestCost - options.grain + 1 : bestCost; }

  Minimum conclude(Cost bound) {
    Cost proved = bound >= target() ? bestCost : bound;
    return {std::move(best), proved};
  }

  void consider(Labelling labels) {
    if (Cost cost = network.evaluate(labels); cost < bestCost) {
      bestCost = cost;
      best = std::move(labels);
    }
  }

  Minimum solveBy(const EliminationOrder &order) {
    consider(eliminate(network, order, budget));
    return conclude(bestCost);
  }

  /// Recursively minimizes a restricted network. Returns its lower bound, which is valid up to the
  /// current target.
  Cost descend(Network narrower) {
    MinimizeOptions inner = options;
    inner.cutoff = target();
    Minimum found = minimizeAt(std::move(narrower), inner, depth + 1, budget);
    if (found.labels)
      consider(std::move(*found.labels));
    return found.bound;
  }

  /// Prunes the labels whose reduced cost reaches the gap, and recurses. If too few can be pruned
  /// and the bound has stalled, branches instead. Returns a lower bound, or nullopt if message
  /// passing should continue.
  std::optional<Cost> pruneOrBranch(Dual &dual, bool isStalled) {
    auto reduced = dual.reducedCosts();
    budget.spend(2 * network.entryCount());
    Cost gap = target() - dual.bound();
    int64_t spare = 0;
    int64_t droppable = 0;
    for (const auto &costs : reduced) {
      spare += static_cast<int64_t>(costs.size()) - 1;
      droppable += llvm::count_if(costs, [&](Cost cost) { return cost >= gap; });
    }
    bool isWorthDropping = droppable * (isStalled ? 20 : 4) >= spare;
    if (!isWorthDropping && !isStalled)
      return std::nullopt;
    if (depth >= kMaxDepth)
      return dual.bound();

    Network reparameterized = dual.reparameterized();
    for (auto [variable, costs] : llvm::enumerate(reduced))
      for (auto [label, cost] : llvm::enumerate(costs))
        if (cost >= gap)
          reparameterized.unary(static_cast<int>(variable))[label] = kForbidden;
    if (isWorthDropping)
      return descend(std::move(reparameterized));
    return branch(reparameterized, reduced);
  }

  /// Picks the variable to branch on, preferring a high degree and a near tie between its two best
  /// labels.
  int branchVariable(llvm::ArrayRef<llvm::ArrayRef<Cost>> reduced, Cost gap) const {
    std::vector<double> scores(reduced.size());
    for (const Network::Edge &edge : network.edges()) {
      ++scores[edge.u];
      ++scores[edge.v];
    }
    for (auto [score, costs] : llvm::zip_equal(scores, reduced)) {
      auto sorted = llvm::to_vector(costs);
      llvm::sort(sorted);
      double lead = static_cast<double>(sorted[1] - sorted[0]) / static_cast<double>(gap);
      score = sorted[1] >= gap ? 0 : score / (0.05 + lead);
    }
    return static_cast<int>(llvm::max_element(scores) - scores.begin());
  }

  // Fixes one variable to each of its labels in turn, cheapest first. Returns the minimum of the
  // subproblems' lower bounds.
  Cost branch(const Network &reparameterized, llvm::ArrayRef<llvm::ArrayRef<Cost>> reduced) {
    int variable = branchVariable(reduced, target() - reparameterized.constant);
    const auto &costs = reduced[variable];
    auto labels = llvm::to_vector(llvm::seq(network.labelCount(variable)));
    llvm::sort(labels,
               [&](int a, int b) { return std::pair(costs[a], a) < std::pair(costs[b], b); });
    Cost least = kMaxCost;
    for (int label : labels) {
      Cost bound = reparameterized.constant + costs[label];
      if (bound < target() && !budget.isSpent()) {
        Network fixed = reparameterized;
        for (int other : labels)
          if (other != label)
            fixed.unary(variable)[other] = kForbidden;
        bound = std::max(bound, descend(std::move(fixed)));
      }
      least = std::min(least, bound);
    }
    return least;
  }

  const Network &network;
  MinimizeOptions options;
  int depth;
  Budget &budget;
  std::optional<Labelling> best;
  Cost bestCost;
};

Minimum minimizeAt(Network network, const MinimizeOptions &options, int depth, Budget &budget) {
  Reducer reducer(std::move(network), options.cutoff, budget);
  if (reducer.exceedsCutoff())
    return {std::nullopt, options.cutoff};
  Cost bound = reducer.constant();
  Cost cost = bound;
  std::vector<Labelling> parts;
  for (const Network &component : reducer.components()) {
    MinimizeOptions own = options;
    own.cutoff -= bound;
    Minimum part = CoreSearch(component, own, depth, budget).run();
    bound += part.bound;
    if (!part.labels)
      return {std::nullopt, bound};
    cost = add(cost, component.evaluate(*part.labels));
    parts.push_back(std::move(*part.labels));
  }
  if (cost >= options.cutoff)
    return {std::nullopt, bound};
  return {reducer.expand(parts), bound};
}

} // namespace

Minimum minimize(Network network, const MinimizeOptions &options, Budget &budget) {
  return minimizeAt(std::move(network), options, 0, budget);
}

} // namespace tac::solver
