// Depth-first branch and bound over the ops of one order: each op's choice, and whether it starts a
// partition. A prefix is dropped once its loads or its partial schedule, with the least that the
// rest must add, cannot beat the best plan. A complete plan is timed by the checker.
#include "solver/Dependencies.h"
#include "solver/concurrent/Bounds.h"
#include "solver/concurrent/Searches.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>

namespace tac::solver {

namespace {

class ExhaustiveSearch {
public:
  ExhaustiveSearch(const SchedulingTask &task, llvm::ArrayRef<double> weights, Order order,
                   TimedPlan &best, Budget &budget)
      : task(task), problem(task.problem), weights(weights), best(best), budget(budget),
        plan{best.plan.choices, std::move(order), {}}, nodes(plan.order.front()),
        isPipeline(task.concurrency.mode == Concurrency::Pipeline), reads(problem.nodes.size()),
        tails(problem.nodes.size()), remainingWork(nodes.size() + 1),
        partitionOf(problem.nodes.size(), kNone), ends(nodes.size()) {
    for (const Tensor &tensor : problem.tensors)
      for (int consumer : tensor.consumers)
        reads[consumer].push_back(&tensor);
    for (size_t position : llvm::reverse(llvm::seq(nodes.size())))
      summarize(position);
  }

  bool run() {
    visit(0, {Loads(resourceCount(problem)), Loads(problem.devices.size())});
    return !budget.isSpent();
  }

private:
  /// A prefix of the order. Its last partition may still grow.
  struct Prefix {
    Loads loads;
    /// By device: the end of its last partition so far.
    Loads free;
    int partition = kNone, device = kNone;
    Cost ready = 0, duration = 0;
    /// No schedule with this prefix is shorter.
    Cost length = 0;
  };

  void summarize(size_t position) {
    int node = nodes[position];
    const Node &own = problem.nodes[node];
    remainingWork[position] = remainingWork[position + 1] + weightedWork(own, weights);
    Cost least = kMaxCost;
    for (const Choice &choice : own.choices)
      least = std::min(least, choice.isAllowed ? choice.cost : kMaxCost);
    for (const Tensor *tensor : reads[node])
      if (tensor->unreadBy.empty())
        tails[tensor->producer] = std::max(tails[tensor->producer], add(least, tails[node]));
  }

  const Choice &chosen(int node) const { return problem.nodes[node].choices[plan.choices[node]]; }

  void waitFor(int earlier, Prefix &prefix) const {
    if (partitionOf[earlier] != kNone && partitionOf[earlier] != prefix.partition)
      prefix.ready = std::max(prefix.ready, ends[partitionOf[earlier]]);
  }

  void receive(const Tensor &tensor, int node, Prefix &prefix) const {
    int origin = problem.origin(tensor, chosen(tensor.producer));
    int site = problem.destination(tensor, node, chosen(node));
    if (site == kNone)
      return;
    waitFor(tensor.producer, prefix);
    if (site == origin || llvm::any_of(tensor.consumers, [&](int other) {
          return other != node && partitionOf[other] != kNone &&
                 problem.destination(tensor, other, chosen(other)) == site;
        }))
      return;
    forEachLeg(problem, task.concurrency, tensor, origin, site, [&](int resource, Cost cost) {
      prefix.loads[resource] = add(prefix.loads[resource], cost);
      prefix.duration = add(prefix.duration, cost);
    });
  }

  Prefix extend(Prefix prefix, int node, bool startsPartition) {
    const Choice &choice = chosen(node);
    Cost cost = choice.cost;
    if (startsPartition) {
      if (prefix.partition != kNone)
        ends[prefix.partition] = prefix.free[prefix.device];
      ++prefix.partition;
      prefix.device = choice.device;
      prefix.ready = prefix.free[choice.device];
      prefix.duration = 0;
      cost = add(cost, problem.devices[choice.device].launch);
    }
    partitionOf[node] = prefix.partition;
    for (const Tensor *tensor : reads[node])
      receive(*tensor, node, prefix);
    for (int earlier : problem.nodes[node].after)
      waitFor(earlier, prefix);
    prefix.loads[choice.device] = add(prefix.loads[choice.device], cost);
    prefix.duration = add(prefix.duration, cost);
    prefix.free[choice.device] = add(prefix.ready, prefix.duration);
    prefix.length = std::max(prefix.length, add(prefix.free[choice.device], tails[node]));
    return prefix;
  }

  /// The least that the busiest device reaches from these times, with the ops from `position` on.
  Cost withRemainingWork(const Loads &times, size_t position) const {
    double sum = remainingWork[position];
    for (auto [weight, time] : llvm::zip(weights, times))
      sum += weight * static_cast<double>(time);
    return static_cast<Cost>(std::ceil(std::min(sum * (1 - 1e-12), static_cast<double>(kMaxCost))));
  }

  bool mayImprove(const Prefix &prefix, size_t position) const {
    Cost length = std::max(prefix.length, withRemainingWork(prefix.free, position));
    if (!isPipeline)
      return length < best.timing.length;
    Cost period =
        std::max(*llvm::max_element(prefix.loads), withRemainingWork(prefix.loads, position));
    return std::pair(period, length) < task.rankOf(best);
  }

  void keepIfBetter() {
    Plan whole = plan;
    llvm::sort(whole.breaks);
    if (auto timed = task.time(std::move(whole), budget);
        timed && task.rankOf(*timed) < task.rankOf(best))
      best = std::move(*timed);
  }

  void visit(size_t position, const Prefix &prefix) {
    constexpr int64_t kStepsPerPrefix = 100;
    if (position == nodes.size())
      return keepIfBetter();
    int node = nodes[position];
    for (auto [index, choice] : llvm::enumerate(problem.nodes[node].choices))
      for (bool breaks : {false, true}) {
        bool continues = choice.device == prefix.device;
        if (!choice.isAllowed || budget.isSpent() || (breaks && (isPipeline || !continues)))
          continue;
        budget.spend(kStepsPerPrefix);
        plan.choices[node] = static_cast<int>(index);
        if (breaks)
          plan.breaks.push_back(node);
        if (Prefix next = extend(prefix, node, breaks || !continues);
            mayImprove(next, position + 1))
          visit(position + 1, next);
        if (breaks)
          plan.breaks.pop_back();
      }
    partitionOf[node] = kNone;
  }

  const SchedulingTask &task;
  const Problem &problem;
  llvm::ArrayRef<double> weights;
  TimedPlan &best;
  Budget &budget;
  Plan plan;
  const std::vector<int> &nodes;
  bool isPipeline;
  std::vector<llvm::SmallVector<const Tensor *, 2>> reads;
  /// By node: the least time from its end to that of the schedule.
  std::vector<Cost> tails;
  /// By position: the weighted work of the ops from there on.
  std::vector<double> remainingWork;
  /// By node of the prefix, and by partition that has ended.
  std::vector<int> partitionOf;
  std::vector<Cost> ends;
};

/// Calls `visit` with each order that starts with `prefix`, until the budget is spent.
void forEachOrder(llvm::ArrayRef<int> nodes, const Dependencies &dependencies,
                  std::vector<int> &prefix, Budget &budget, llvm::function_ref<void()> visit) {
  constexpr int64_t kStepsPerNode = 100;
  budget.spend(kStepsPerNode * std::ssize(nodes));
  if (prefix.size() == nodes.size())
    return visit();
  auto isListed = [&](int node) { return llvm::is_contained(prefix, node); };
  for (int node : nodes)
    if (!budget.isSpent() && !isListed(node) &&
        llvm::all_of(dependencies.predecessors[node], isListed)) {
      prefix.push_back(node);
      forEachOrder(nodes, dependencies, prefix, budget, visit);
      prefix.pop_back();
    }
}

} // namespace

bool searchExhaustively(const SchedulingTask &task, llvm::ArrayRef<double> weights, bool mayReorder,
                        TimedPlan &best, Budget &budget) {
  constexpr int kMostNodes = 48;
  const Problem &problem = task.problem;
  auto isPlain = [](const Node &node) { return node.auxiliaryOf == kNone && node.hasAllChoices; };
  if (problem.sequenceCount() != 1 || problem.nodeCount() > kMostNodes ||
      !llvm::all_of(problem.nodes, isPlain) ||
      !ExhaustiveSearch(task, weights, best.plan.order, best, budget).run())
    return false;
  // What is left of the budget goes to other orders. A better plan counts once it is proved in its
  // own.
  std::vector<int> first = best.plan.order.front();
  std::vector<int> order;
  if (mayReorder && problem.sequences.front().mayReorder)
    forEachOrder(first, Dependencies(problem), order, budget, [&] {
      TimedPlan other = best;
      if (order != first && ExhaustiveSearch(task, weights, {order}, other, budget).run())
        best = std::move(other);
    });
  return true;
}

} // namespace tac::solver
