// The top level of the placement solver, which chooses an implementation for each op and an order.
// It searches the source order first, seeded with the best baseline. It then alternates between
// regrouping ops by device and searching the new order. Last, it solves the subproblems without
// rewrites and with fewer devices, in case the heuristics do better there. The lower bound holds
// only for the order that is returned.
#include "solver/Solver.h"

#include "solver/Baselines.h"
#include "solver/Repair.h"
#include "solver/Search.h"
#include "solver/Subproblem.h"

#include "llvm/ADT/STLExtras.h"

#include <bit>
#include <map>

namespace tac::solver {

namespace {

struct Candidate {
  Strategy strategy;
  Plan plan;
  Score score;
};

/// Caches the solutions of subproblems. The key is a mask of what a subproblem omits: one bit for
/// each device, and one for rewrites.
using Subsolutions = std::map<uint64_t, Solution>;
constexpr uint64_t kRewritesBit = uint64_t{1} << 63;

class Planner {
public:
  /// `absent` is the mask of what `problem` already omits.
  Planner(const Problem &problem, const Options &options, Budget &budget,
          Subsolutions &subsolutions, uint64_t absent = 0)
      : problem(problem), options(options), regrouper(problem), budget(budget),
        subsolutions(subsolutions), absent(absent) {
    // Closing the last fraction of a percent of the gap is expensive, so it gets a small budget.
    searchOptions.closingSteps = options.workLimit / 50;
    searchOptions.eliminates = options.eliminates;
  }

  Solution run() {
    collectBaselines();
    if (options.strategy == Strategy::Optimal)
      optimize();
    else
      follow(options.strategy);
    if (solution.plan)
      solution.score = check(problem, *solution.plan);
    else if (best.unlimited)
      solution.violations = check(problem, *best.unlimited, order).violations;
    if (!llvm::all_of(problem.nodes, std::mem_fn(&Node::hasAllChoices))) {
      solution.lowerBound = std::min(solution.lowerBound, trivialLowerBound(problem));
      solution.isInfeasible = false;
    }
    return std::move(solution);
  }

  /// Scores a plan and the baselines, and does not search.
  Solution adopt(Plan plan) {
    collectBaselines();
    solution.score = check(problem, plan);
    solution.plan = std::move(plan);
    return std::move(solution);
  }

private:
  void collectBaselines() {
    auto keep = [&](Strategy strategy, std::optional<Plan> plan) {
      if (!plan)
        return;
      Score score = check(problem, *plan);
      baselines.push_back({strategy, std::move(*plan), std::move(score)});
    };
    keep(Strategy::Host, hostPlan(problem));
    keep(Strategy::Greedy, greedyPlan(problem));
    for (int device = 0; device < problem.deviceCount(); ++device)
      if (device != problem.host || problem.deviceCount() == 1)
        keep(Strategy::Delegate,
             device == problem.host
                 ? hostPlan(problem)
                 : delegatePlan(problem, device, options.reorder ? &regrouper : nullptr));
    for (Strategy strategy : {Strategy::Host, Strategy::Greedy, Strategy::Delegate})
      if (const Candidate *baseline = cheapest(strategy))
        solution.baselines.push_back(
            {strategy, baseline->score.total, baseline->score.meetsConstraints()});
  }

  const Candidate *cheapest(Strategy strategy) const {
    const Candidate *found = nullptr;
    for (const Candidate &baseline : baselines)
      if (baseline.strategy == strategy && (!found || baseline.score.total < found->score.total))
        found = &baseline;
    return found;
  }

  void searchIn(Order newOrder, const Assignment *seed) {
    order = std::move(newOrder);
    best = search(problem, order, seed, searchOptions, budget);
    solution.lowerBound = best.bound;
    solution.isInfeasible = !best.choices && best.isExhaustive;
    if (best.choices)
      solution.plan = Plan{*best.choices, order};
  }

  /// Uses a baseline's plan, repaired if needed. The search only provides a lower bound for its
  /// order, unless the repair fails.
  void follow(Strategy strategy) {
    const Candidate *baseline = cheapest(strategy);
    if (!baseline)
      return;
    std::optional<Assignment> choices = baseline->plan.choices;
    solution.isAmended = !baseline->score.meetsConstraints();
    if (solution.isAmended)
      choices = repair(problem, baseline->plan.order, *choices, budget);
    searchIn(baseline->plan.order, choices ? &*choices : &baseline->plan.choices);
    if (choices)
      solution.plan = Plan{std::move(*choices), order};
    else if (!solution.plan)
      optimize();
  }

  void optimize() {
    Order source = sourceOrder(problem);
    const Candidate *seed = nullptr;
    auto rank = [](const Candidate &c) {
      return std::pair(!c.score.meetsConstraints(), c.score.total);
    };
    for (const Candidate &baseline : baselines)
      if (baseline.plan.order == source && (!seed || rank(baseline) < rank(*seed)))
        seed = &baseline;
    searchIn(std::move(source), seed ? &seed->plan.choices : nullptr);
    if (options.reorder && regrouper.hasFreedom())
      improveOrder();
    preferPlanWithoutRewrites();
    preferPlanOnFewerDevices();
  }

  const Solution &solvePart(const Subproblem &part, uint64_t leftOut, Budget &work) {
    auto [entry, isNew] = subsolutions.try_emplace(leftOut);
    if (isNew)
      entry->second = Planner(part.problem, options, work, subsolutions, leftOut).run();
    return entry->second;
  }

  /// Also solves without rewrites. Orders and limits are searched heuristically, so having more
  /// choices could otherwise give a worse plan.
  void preferPlanWithoutRewrites() {
    auto plain = Subproblem::without(problem, std::mem_fn(&Choice::isRewrite));
    if (!plain)
      return;
    // A separate budget makes it find the same plan as a run with rewrites turned off.
    Budget own(options.workLimit);
    const Solution &without = solvePart(*plain, absent | kRewritesBit, absent == 0 ? own : budget);
    if (!without.plan)
      return;
    solution.withoutRewrites = without.score.total;
    if (best.choices && best.cost < without.score.total)
      return;
    Plan plan{plain->inWhole(without.plan->choices), without.plan->order};
    if (best.choices && plan.order == order) {
      best.choices = plan.choices;
      best.cost = without.score.total;
      solution.plan = std::move(plan);
    } else {
      searchIn(std::move(plan.order), &plan.choices);
    }
  }

  /// Also solves without each accelerator. Optimality is proved for one order only, and fewer
  /// devices may lead the heuristics to a better order. Each subset needs a solve, so only small
  /// problems do this.
  void preferPlanOnFewerDevices() {
    constexpr int kMaxDevices = 8;
    constexpr int64_t kMaxNodesSolved = 4096;
    if (!options.reorder || !regrouper.hasFreedom() || (best.choices && best.bound < best.cost) ||
        problem.deviceCount() > kMaxDevices ||
        int64_t{problem.nodeCount()} << (problem.deviceCount() - 1) > kMaxNodesSolved)
      return;
    for (int device = 0; device < problem.deviceCount() && !budget.isSpent(); ++device) {
      uint64_t lost = absent | (uint64_t{1} << device);
      // On the host alone, the order makes no difference.
      if (device == problem.host ||
          std::popcount(lost & ~kRewritesBit) + 1 == problem.deviceCount())
        continue;
      auto fewer =
          Subproblem::without(problem, [&](const Choice &c) { return c.device == device; });
      if (!fewer)
        continue;
      if (const Solution &other = solvePart(*fewer, lost, budget);
          other.plan && (!best.choices || other.score.total < best.cost)) {
        Assignment seed = fewer->inWhole(other.plan->choices);
        searchIn(other.plan->order, &seed);
      }
    }
  }

  /// Regroups the ops of promising plans, and searches again in the best new order.
  void improveOrder() {
    Cost cutoff = best.choices ? best.cost : kMaxCost;
    std::vector<Plan> plans;
    for (const Candidate &baseline : baselines)
      if (baseline.strategy == Strategy::Delegate && baseline.score.total < cutoff)
        plans.push_back(baseline.plan);
    if (auto choices = solveIgnoringLaunches(problem, cutoff, searchOptions))
      addRegrouped(*choices, plans);

    constexpr int kMaxRounds = 4;
    for (int round = 0; round < kMaxRounds; ++round) {
      for (const std::optional<Assignment> &choices : {best.choices, best.unlimited})
        if (choices)
          addRegrouped(*choices, plans);
      std::optional<Plan> better = bestImprovement(std::exchange(plans, {}));
      if (!better)
        return;
      searchIn(std::move(better->order), &better->choices);
      // Each round costs a full search, so stop once the gain falls below 0.5%.
      if (Cost before = std::exchange(cutoff, best.cost); before - best.cost < best.cost / 200)
        return;
    }
  }

  /// Whether each device has at most one partition, in which case reordering cannot help.
  bool isGrouped(const std::vector<int> &nodes, const std::vector<int> &devices) const {
    llvm::SmallVector<bool, 8> isSeen(problem.devices.size());
    int previous = kNone;
    return llvm::none_of(nodes, [&](int node) {
      return std::exchange(previous, devices[node]) != devices[node] &&
             std::exchange(isSeen[devices[node]], true);
    });
  }

  void addRegrouped(const Assignment &choices, std::vector<Plan> &plans) const {
    std::vector<int> devices(problem.nodes.size());
    for (int node = 0; node < problem.nodeCount(); ++node)
      devices[node] = deviceOf(problem, choices, node);
    if (llvm::all_of(order,
                     [&](const std::vector<int> &nodes) { return isGrouped(nodes, devices); }))
      return;
    for (bool backwards : {false, true})
      plans.push_back({choices, regrouper.regroup(order, devices, backwards)});
  }

  /// Returns the cheapest plan in a new order that beats the best so far, after any repair.
  std::optional<Plan> bestImprovement(std::vector<Plan> plans) {
    std::optional<Plan> better;
    Cost toBeat = best.choices ? best.cost : kMaxCost;
    for (Plan &plan : plans) {
      if (plan.order == order)
        continue;
      Score score = check(problem, plan);
      if (score.total < toBeat && !score.meetsConstraints())
        if (auto repaired = repair(problem, plan.order, plan.choices, budget)) {
          plan.choices = std::move(*repaired);
          score = check(problem, plan);
        }
      if (score.total < toBeat && score.meetsConstraints()) {
        toBeat = score.total;
        better = std::move(plan);
      }
    }
    return better;
  }

  const Problem &problem;
  const Options &options;
  Regrouper regrouper;
  Budget &budget;
  Subsolutions &subsolutions;
  uint64_t absent;
  SearchOptions searchOptions;
  std::vector<Candidate> baselines;
  /// The order that was searched last, and the result of that search.
  Order order;
  SearchResult best;
  Solution solution;
};

} // namespace

Solution solve(const Problem &problem, const Options &options) {
  Budget budget(options.workLimit);
  Subsolutions subsolutions;
  return Planner(problem, options, budget, subsolutions).run();
}

Solution evaluate(const Problem &problem, Plan plan, const Options &options) {
  Budget budget(options.workLimit);
  Subsolutions subsolutions;
  return Planner(problem, options, budget, subsolutions).adopt(std::move(plan));
}

} // namespace tac::solver
