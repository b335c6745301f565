// Finds the cheapest assignment that meets the partition limits and weight budgets, for a fixed
// order of ops. Each stage runs only if a gap remains between the best plan and the lower bound:
//
//   1. Lagrangian relaxation replaces each violated cap or budget by a price. Each relaxed optimum
//      gives a lower bound, a cutting plane for Prices.cpp and, after repair, a feasible plan.
//   2. Violated partition caps are enforced exactly, by adding a PartitionCounter to the labels.
//   3. Branch and bound decides, one weight at a time, whether a device may hold that weight.
//
// A minimum partition size has no price: it is enforced as soon as a relaxed optimum violates it.
//
// See Fisher, "The Lagrangian relaxation method for solving integer programming problems" (1981).
#include "solver/Search.h"

#include "solver/Checker.h"
#include "solver/Prices.h"
#include "solver/Relaxation.h"
#include "solver/Repair.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>

namespace tac::solver {

namespace {

/// The most table entries in one network, which take 128 MB.
constexpr int64_t kMaxEntries = int64_t{1} << 24;

/// Returns a strict upper bound on the cost of any assignment.
Cost trivialUpperBound(const Problem &problem) {
  Cost launch = 0;
  for (const Device &device : problem.devices)
    launch = std::max(launch, device.launch);
  Cost total = 1;
  for (const Node &node : problem.nodes) {
    Cost costliest = 0;
    for (const Choice &choice : node.choices)
      costliest = std::max(costliest, choice.isAllowed ? choice.cost : 0);
    total = add(total, multiply(add(costliest, launch), problem.runs(node.sequence)));
  }
  for (const Tensor &tensor : problem.tensors) {
    Cost moves = multiply(*llvm::max_element(problem.moveTables[tensor.moves]),
                          std::min<int64_t>(std::ssize(tensor.consumers), problem.siteCount()));
    total = add(total, multiply(moves, problem.runs(tensor.sequence)));
  }
  return total;
}

/// A partition cap in one sequence, or a weight budget if `sequence` is `kNone`.
struct Limit {
  int device, sequence;

  bool operator==(const Limit &) const = default;
};

struct Sample {
  Assignment choices;
  Score score;
};

/// A node of the branch-and-bound tree.
struct Branch {
  Relaxation relaxation;
  /// The limits that some relaxed optimum has violated.
  llvm::SmallVector<Limit> limits;
  std::vector<std::shared_ptr<const Sample>> samples;
  Cost bound = 0;
};

class Searcher {
public:
  Searcher(const Problem &problem, const Order &order, const SearchOptions &options, Budget &budget)
      : problem(problem), order(order), options(options), budget(&budget) {}

  SearchResult run(const Assignment *seed) {
    if (seed && !consider(*seed)->score.meetsConstraints())
      offerIfAny(repair(problem, order, *seed, *budget));
    if (!best)
      bestCost = trivialUpperBound(problem);

    Branch root{Relaxation(problem)};
    root.bound = std::min(trivialLowerBound(problem), bestCost);
    excludeOversized(root);
    adjustPrices(root);
    if (root.bound < bestCost && !root.limits.empty()) {
      // If there is no feasible plan yet, spend the whole budget on finding one.
      int64_t steps = best ? std::min(options.closingSteps, budget->left()) : budget->left();
      Budget closing(steps);
      Budget *whole = std::exchange(budget, &closing);
      isClosing = true;
      root.bound = branchAndBound(root, 0);
      whole->spend(steps - closing.balance());
    }
    result.cost = bestCost;
    result.bound = std::min(root.bound, bestCost);
    result.isExhaustive = root.bound >= bestCost;
    if (best)
      result.choices = best->choices;
    return std::move(result);
  }

private:
  // Scores the assignment, and keeps it if it is the cheapest feasible one so far.
  std::shared_ptr<const Sample> consider(Assignment choices) {
    Score score = check(problem, choices, order);
    budget->spend(int64_t{30} * problem.nodeCount());
    auto sample = std::make_shared<const Sample>(Sample{std::move(choices), std::move(score)});
    if (sample->score.meetsConstraints() && (!best || sample->score.total < bestCost)) {
      best = sample;
      bestCost = sample->score.total;
    }
    return sample;
  }

  void offerIfAny(std::optional<Assignment> choices) {
    if (choices)
      consider(std::move(*choices));
  }

  bool holds(const Assignment &choices, const Weight &weight, int device) const {
    return llvm::any_of(weight.users, [&](Use use) {
      return needsOn(device, use, problem.nodes[use.node].choices[choices[use.node]]);
    });
  }

  void excludeOversized(Branch &branch) const {
    for (int device = 0; device < problem.deviceCount(); ++device) {
      int64_t room = branch.relaxation.freeBytes(problem, device);
      for (auto [weight, rule] : llvm::zip(problem.weights, branch.relaxation.weightRules[device]))
        if (rule == WeightRule::Priced && weight.bytes > room)
          rule = WeightRule::Excluded;
    }
  }

  // Returns how far the sample is over the limit, in partitions or bytes; negative if it is under.
  double excess(const Branch &branch, const Sample &sample, Limit limit) const {
    if (limit.sequence != kNone)
      return static_cast<double>(llvm::count_if(sample.score.sequences[limit.sequence].partitions,
                                                [&](const Partition &p) {
                                                  return p.isLaunched && p.device == limit.device;
                                                }) -
                                 problem.devices[limit.device].maxPartitions.value_or(0));
    int64_t bytes = -branch.relaxation.freeBytes(problem, limit.device);
    for (auto [weight, rule] :
         llvm::zip(problem.weights, branch.relaxation.weightRules[limit.device]))
      if (rule == WeightRule::Priced && holds(sample.choices, weight, limit.device))
        bytes += weight.bytes;
    return static_cast<double>(bytes);
  }

  /// Whether the sample is feasible for the branch's relaxation.
  bool admits(const Branch &branch, const Sample &sample) const {
    for (const Violation &violation : sample.score.violations) {
      if (violation.sequence == kNone)
        continue;
      const PartitionTerms &terms =
          branch.relaxation.partitions[violation.sequence][violation.device];
      if (violation.kind == Violation::TooManyPartitions ? terms.enforcesCap
                                                         : terms.enforcesMinimum)
        return false;
    }
    for (int device = 0; device < problem.deviceCount(); ++device)
      for (auto [weight, rule] : llvm::zip(problem.weights, branch.relaxation.weightRules[device]))
        if (rule == WeightRule::Excluded && holds(sample.choices, weight, device))
          return false;
    return true;
  }

  /// Records the limits that the sample violates. Returns true if it newly enforces a minimum size.
  bool recordViolations(Branch &branch, const Sample &sample) const {
    bool enforcesMore = false;
    for (const Violation &violation : sample.score.violations) {
      Limit limit{violation.device, violation.sequence};
      if (violation.kind == Violation::PartitionTooSmall) {
        bool &enforced = branch.relaxation.terms(limit.sequence, limit.device).enforcesMinimum;
        enforcesMore |= !std::exchange(enforced, true);
      } else if (!llvm::is_contained(branch.limits, limit)) {
        branch.limits.push_back(limit);
      }
    }
    for (int device = 0; device < problem.deviceCount(); ++device)
      if (Limit limit{device, kNone}; problem.devices[device].weightBytes &&
                                      excess(branch, sample, limit) > 0 &&
                                      !llvm::is_contained(branch.limits, limit))
        branch.limits.push_back(limit);
    return enforcesMore;
  }

  /// Takes one cutting-plane step. Returns false if no new prices can raise the lower bound.
  bool reprice(Branch &branch) {
    Relaxation &relaxation = branch.relaxation;
    auto open = llvm::filter_to_vector(branch.limits, [&](Limit limit) {
      return limit.sequence == kNone || !relaxation.terms(limit.sequence, limit.device).enforcesCap;
    });
    // The simplex method takes time roughly cubic in the number of limits.
    double steps = std::pow(open.size(), 3);
    if (steps > static_cast<double>(budget->left()) + 1e6)
      return false;
    budget->spend(static_cast<int64_t>(steps));
    llvm::erase_if(branch.samples, [&](const auto &sample) { return !admits(branch, *sample); });
    auto samples = branch.samples;
    if (best && admits(branch, *best))
      samples.push_back(best);
    std::vector<PricedPlan> plans;
    for (const auto &sample : samples) {
      PricedPlan &plan =
          plans.emplace_back(PricedPlan{static_cast<double>(sample->score.total), {}});
      for (Limit limit : open)
        plan.excess.push_back(excess(branch, *sample, limit));
    }
    budget->spend(20 * std::ssize(samples) * (std::ssize(problem.weights) + 20));
    if (plans.empty() || open.empty())
      return false;

    std::vector<double> highest;
    for (Limit limit : open) {
      int64_t room = limit.sequence == kNone ? relaxation.freeBytes(problem, limit.device) : 0;
      highest.push_back(static_cast<double>(bestCost) /
                        std::max(1.0, static_cast<double>(room) / 16));
    }
    Prices prices = bestPrices(plans, highest);
    bool isNew = false;
    for (auto [limit, price] : llvm::zip_equal(open, prices.perUnit)) {
      if (limit.sequence == kNone) {
        isNew |= std::exchange(relaxation.bytePrices[limit.device], price) != price;
        continue;
      }
      Cost whole = std::llround(std::min(price, static_cast<double>(bestCost)));
      isNew |= std::exchange(relaxation.terms(limit.sequence, limit.device).price, whole) != whole;
    }
    return isNew && prices.bestPossibleBound > (static_cast<double>(branch.bound) * (1 + 1e-9)) + 1;
  }

  /// Stage 1: alternately solves the relaxation and updates the prices. Each relaxed optimum is
  /// repaired into a feasible plan if possible.
  void adjustPrices(Branch &branch) {
    constexpr int kMaxRounds = 24;
    for (int round = 0; round < kMaxRounds && branch.bound < bestCost; ++round) {
      int64_t mostEntries = isClosing ? std::min(budget->left() / 8, kMaxEntries) : kMaxEntries;
      RelaxedOptimum optimum = solveRelaxed(problem, order, branch.relaxation,
                                            {bestCost, mostEntries, options.eliminates}, *budget);
      branch.bound = std::max(branch.bound, optimum.bound);
      if (optimum.isTooLarge && relaxMinimums(branch))
        continue;
      if (!optimum.choices)
        return;
      std::shared_ptr<const Sample> sample = consider(std::move(*optimum.choices));
      if (!sample->score.meetsConstraints() && branch.bound < bestCost)
        repairSample(*sample);
      branch.samples.push_back(sample);
      bool enforcesMore = recordViolations(branch, *sample) && mayEnforceMinimums;
      if (!mayEnforceMinimums)
        clearMinimums(branch);
      if (branch.bound >= bestCost || budget->isSpent() || (!reprice(branch) && !enforcesMore))
        return;
    }
  }

  void repairSample(const Sample &sample) {
    if (!result.unlimited)
      result.unlimited = sample.choices;
    if (best)
      offerIfAny(crossover(problem, order, best->choices, sample.choices, *budget));
    offerIfAny(repair(problem, order, sample.choices, *budget));
  }

  static bool clearMinimums(Branch &branch) {
    bool hadAny = false;
    for (auto &sequence : branch.relaxation.partitions)
      for (PartitionTerms &terms : sequence)
        hadAny |= std::exchange(terms.enforcesMinimum, false);
    return hadAny;
  }

  /// Stops enforcing minimum partition sizes, which can need too many labels, and leaves them to
  /// repair. Returns true if the relaxation changed.
  bool relaxMinimums(Branch &branch) {
    if (isClosing || !clearMinimums(branch))
      return false;
    mayEnforceMinimums = false;
    return true;
  }

  /// Picks the weight and device to branch on: the largest undecided weight in the latest sample
  /// that exceeds a budget.
  std::optional<std::pair<size_t, int>> weightToDecide(const Branch &branch) const {
    for (const auto &sample : llvm::reverse(branch.samples))
      for (Limit limit : branch.limits) {
        if (limit.sequence != kNone || excess(branch, *sample, limit) <= 0)
          continue;
        std::optional<size_t> largest;
        for (auto [index, weight] : llvm::enumerate(problem.weights))
          if (branch.relaxation.weightRules[limit.device][index] == WeightRule::Priced &&
              (!largest || weight.bytes > problem.weights[*largest].bytes) &&
              holds(sample->choices, weight, limit.device))
            largest = index;
        if (largest)
          return std::pair(*largest, limit.device);
      }
    return std::nullopt;
  }

  /// Stages 2 and 3: enforces the violated caps, then branches on weights. Returns a lower bound
  /// for the branch, whose prices must already be adjusted.
  Cost branchAndBound(Branch &branch, int depth) {
    while (branch.bound < bestCost && !budget->isSpent()) {
      bool enforcesMore = false;
      for (Limit limit : branch.limits)
        if (limit.sequence != kNone)
          enforcesMore |= !std::exchange(
              branch.relaxation.terms(limit.sequence, limit.device).enforcesCap, true);
      if (!enforcesMore)
        break;
      adjustPrices(branch);
    }

    constexpr int kMaxDepth = 200;
    if (branch.bound >= bestCost || budget->isSpent() || depth == kMaxDepth)
      return branch.bound;
    auto decision = weightToDecide(branch);
    if (!decision && llvm::any_of(branch.relaxation.bytePrices, [](double p) { return p > 0; })) {
      // No sample exceeds a budget, so the prices only weaken the lower bound.
      llvm::fill(branch.relaxation.bytePrices, 0);
      adjustPrices(branch);
      return branchAndBound(branch, depth + 1);
    }
    if (!decision)
      return branch.bound;
    Cost least = kMaxCost;
    for (WeightRule rule : {WeightRule::Reserved, WeightRule::Excluded}) {
      Branch child = branch;
      child.relaxation.weightRules[decision->second][decision->first] = rule;
      excludeOversized(child);
      if (!budget->isSpent()) {
        reprice(child);
        adjustPrices(child);
      }
      least = std::min(least, branchAndBound(child, depth + 1));
    }
    return least;
  }

  const Problem &problem;
  const Order &order;
  const SearchOptions &options;
  Budget *budget;
  std::shared_ptr<const Sample> best;
  Cost bestCost = 0;
  bool isClosing = false;
  bool mayEnforceMinimums = true;
  SearchResult result;
};

} // namespace

Cost trivialLowerBound(const Problem &problem) {
  Cost total = 0;
  for (const Node &node : problem.nodes) {
    Cost cheapest = node.hasAllChoices ? kMaxCost : 0;
    for (const Choice &choice : node.choices)
      cheapest = std::min(cheapest, choice.isAllowed ? choice.cost : kMaxCost);
    total = add(total, multiply(cheapest, problem.runs(node.sequence)));
  }
  return total;
}

SearchResult search(const Problem &problem, const Order &order, const Assignment *seed,
                    const SearchOptions &options, Budget &budget) {
  return Searcher(problem, order, options, budget).run(seed);
}

std::optional<Assignment> solveIgnoringLaunches(const Problem &problem, Cost cutoff,
                                                const SearchOptions &options) {
  // On a large problem one more solve is noticeably slow, so give each op its cheapest choice.
  constexpr int kMaxNodesSolved = 1000;
  if (problem.nodeCount() > kMaxNodesSolved) {
    Assignment choices;
    for (const Node &node : problem.nodes) {
      auto rank = [](const Choice &choice) { return std::pair(!choice.isAllowed, choice.cost); };
      choices.push_back(static_cast<int>(std::ranges::min_element(node.choices, {}, rank) -
                                         node.choices.begin()));
    }
    return choices;
  }
  Budget budget(0);
  Relaxation relaxation(problem);
  relaxation.chargesLaunches = false;
  return solveRelaxed(problem, sourceOrder(problem), relaxation,
                      {cutoff, kMaxEntries, options.eliminates}, budget)
      .choices;
}

} // namespace tac::solver
