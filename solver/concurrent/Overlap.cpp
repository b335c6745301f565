// Shortens a schedule by local search. A move takes one branch of the graph, gives it a device, and
// lists it beside the ops that are independent of it, in partitions of their own.
//
// A branch is an op with all the ops that it post-dominates, or all those that it dominates. Those
// sets are convex, so they can be listed together. The trees are built as in Cooper, Harvey and
// Kennedy, "A simple, fast dominance algorithm" (2001), which needs one pass on an acyclic graph.
#include "solver/Dependencies.h"
#include "solver/concurrent/Searches.h"

#include <array>

namespace tac::solver {

namespace {

/// A smaller gain is not worth the further partitions.
constexpr Cost kLeastGainDivisor = 200;

/// The dominator tree of one sequence, or its post-dominator tree.
struct Tree {
  /// `nodes` is in the order of the edges, and `before` gives the edges into each node.
  Tree(std::vector<int> nodes, const Dependencies::Lists &before, Budget &budget)
      : nodes(std::move(nodes)), children(before.size()) {
    std::vector<int> positions(before.size());
    std::vector<int> parents(this->nodes.size(), kNone);
    for (auto [position, node] : llvm::enumerate(this->nodes)) {
      positions[node] = static_cast<int>(position);
      int common = before[node].empty() ? kNone : positions[before[node].front()];
      for (int earlier : before[node])
        for (int other = positions[earlier]; other != common && !budget.isSpent();
             budget.spend(2)) {
          int &deeper = other > common ? other : common;
          deeper = parents[deeper];
        }
      if (budget.isSpent())
        return;
      parents[position] = common;
      if (common != kNone)
        children[this->nodes[common]].push_back(node);
    }
  }

  std::vector<int> subtreeOf(int root) const {
    std::vector<int> members = {root};
    for (size_t next = 0; next < members.size(); ++next)
      llvm::append_range(members, children[members[next]]);
    return members;
  }

  std::vector<int> nodes;
  Dependencies::Lists children;
};

struct Candidate {
  Cost gain;
  const Tree *tree;
  int root, device;
};

class BranchSearch {
public:
  BranchSearch(const SchedulingTask &task, bool mayReorder, TimedPlan &best, Budget &budget)
      : task(task), problem(task.problem), mayReorder(mayReorder), best(best), budget(budget),
        dependencies(problem), followers(followersOf(problem)) {}

  void improve(int entry) {
    sequence = entry;
    const std::vector<int> &nodes = problem.sequences[sequence].nodes;
    budget.spend(10 * int64_t{problem.nodeCount()});
    std::array<Tree, 2> trees = {
        Tree({nodes.rbegin(), nodes.rend()}, dependencies.successors, budget),
        Tree(nodes, dependencies.predecessors, budget)};
    for (bool hasImproved = true; hasImproved && !budget.isSpent();) {
      hasImproved = false;
      for (const Candidate &candidate : candidatesIn(trees))
        hasImproved |= !budget.isSpent() && tryBranch(candidate);
    }
  }

  /// Removes each of these breaks that the plan is no worse without.
  void mergePartitions(std::optional<TimedPlan> &timed, Plan plan, llvm::ArrayRef<int> breaks) {
    for (int node : breaks) {
      Plan merged = plan;
      llvm::erase(merged.breaks, node);
      std::optional<TimedPlan> other = budget.isSpent() ? std::nullopt : task.time(merged, budget);
      if (other && (!timed || task.rankOf(*other) <= task.rankOf(*timed))) {
        timed = std::move(other);
        plan = std::move(merged);
      }
    }
  }

private:
  /// Where an op is listed: before the branch, in it, beside it, or after it.
  enum Part : uint8_t { kBefore, kBranch, kBeside, kAfter };

  const Choice &chosen(int node) const {
    return problem.nodes[node].choices[best.plan.choices[node]];
  }
  Cost length() const { return best.timing.entries[sequence].length; }

  /// Returns the node's present choice if that is on the device, or else its cheapest there.
  int choiceOn(int node, int device, const Assignment &choices) const {
    const auto &all = problem.nodes[node].choices;
    int found = all[choices[node]].device == device ? choices[node] : kNone;
    if (found != kNone)
      return found;
    auto holds = [&](const Condition &condition) {
      return condition.holds(problem.nodes[condition.node].choices[choices[condition.node]]);
    };
    for (auto [index, choice] : llvm::enumerate(all))
      if (choice.device == device && choice.isAllowed && !choice.isJoint &&
          (found == kNone || choice.cost < all[found].cost) &&
          llvm::all_of(problem.conditionsOf(choice), holds))
        found = static_cast<int>(index);
    return found;
  }

  /// The cost of a node and its followers on a device, or where they are if that is `kNone`.
  Cost costOn(int node, int device) const {
    auto ownCost = [&](int one) {
      int index =
          device == kNone ? best.plan.choices[one] : choiceOn(one, device, best.plan.choices);
      return index == kNone ? kMaxCost
                            : multiply(problem.nodes[one].choices[index].cost,
                                       problem.runs(problem.nodes[one].sequence));
    };
    Cost sum = ownCost(node);
    for (int follower : followers[node])
      sum = problem.nodes[follower].sequence == kNone ? sum : add(sum, ownCost(follower));
    return sum;
  }

  /// For each op, the cost of the longest path through it.
  std::vector<Cost> longestPaths() const {
    const std::vector<int> &nodes = problem.sequences[sequence].nodes;
    std::vector<Cost> before(problem.nodes.size());
    std::vector<Cost> through(problem.nodes.size());
    for (int node : nodes)
      for (int next : dependencies.successors[node])
        before[next] = std::max(before[next], add(before[node], costOn(node, kNone)));
    for (int node : llvm::reverse(nodes)) {
      for (int next : dependencies.successors[node])
        through[node] = std::max(through[node], through[next]);
      through[node] = add(through[node], costOn(node, kNone));
    }
    for (int node : nodes)
      through[node] = add(through[node], before[node]);
    return through;
  }

  /// For each op, the cost of its subtree.
  std::vector<Cost> subtreeCosts(const Tree &tree, int device) const {
    std::vector<Cost> costs(problem.nodes.size());
    for (int node : llvm::reverse(tree.nodes)) {
      costs[node] = costOn(node, device);
      for (int child : tree.children[node])
        costs[node] = add(costs[node], costs[child]);
    }
    return costs;
  }

  /// Lists the moves that may gain, by an estimate that leaves out transfers.
  std::vector<Candidate> candidatesIn(llvm::ArrayRef<Tree> trees) {
    budget.spend(40 * int64_t{problem.nodeCount()} * (problem.deviceCount() + 2));
    std::vector<Cost> through = longestPaths();
    const std::vector<Partition> &partitions = best.score.sequences[sequence].partitions;
    std::vector<Candidate> candidates;
    for (const Tree &tree : trees) {
      std::vector<Cost> present = subtreeCosts(tree, kNone);
      for (int device = 0; device < problem.deviceCount(); ++device) {
        // A branch gains nothing on the device that runs all the rest.
        if (llvm::all_of(partitions, [&](const Partition &own) { return own.device == device; }))
          continue;
        std::vector<Cost> there = subtreeCosts(tree, device);
        for (int node : tree.nodes) {
          Cost path = add(std::max<Cost>(through[node] - present[node], 0),
                          add(there[node], problem.devices[device].launch));
          Cost gain = std::min({present[node], length() - path, length() - through[node]});
          if (gain > length() / kLeastGainDivisor)
            candidates.push_back({gain, &tree, node, device});
        }
      }
    }
    std::ranges::sort(candidates, {}, [](const Candidate &own) {
      return std::tuple(-own.gain, own.tree, own.root, own.device);
    });
    return candidates;
  }

  /// With `keepsOthers`, independent ops before the last ancestor or after the first descendant
  /// stay where they are, and so keep any overlap of their own.
  std::vector<Part> partsAround(llvm::ArrayRef<int> branch, bool keepsOthers) const {
    const std::vector<int> &nodes = best.plan.order[sequence];
    std::vector<Part> parts(problem.nodes.size(), kBeside);
    for (int node : branch)
      parts[node] = kBranch;
    auto spread = [&](auto &&inOrder, const Dependencies::Lists &edges, Part part) {
      for (int node : inOrder)
        if (parts[node] == kBeside && llvm::any_of(edges[node], [&](int other) {
              return parts[other] == kBranch || parts[other] == part;
            }))
          parts[node] = part;
    };
    spread(nodes, dependencies.predecessors, kAfter);
    spread(llvm::reverse(nodes), dependencies.successors, kBefore);
    auto extend = [&](auto &&inOrder, Part part) {
      bool isPast = false;
      for (int node : inOrder) {
        isPast |= parts[node] == part;
        parts[node] = isPast && parts[node] == kBeside ? part : parts[node];
      }
    };
    if (keepsOthers) {
      extend(nodes, kAfter);
      extend(llvm::reverse(nodes), kBefore);
    }
    return parts;
  }

  /// Lists the parts in turn. `added` gets the breaks that this makes between them.
  Plan arrange(Assignment choices, llvm::ArrayRef<Part> parts, bool isBranchFirst,
               std::vector<int> &added) const {
    Plan plan{std::move(choices), best.plan.order, {}};
    std::vector<int> partitionOf(problem.nodes.size());
    std::vector<int> &nodes = plan.order[sequence];
    for (auto [index, partition] : llvm::enumerate(best.score.sequences[sequence].partitions))
      for (int position = partition.begin; position < partition.end; ++position)
        partitionOf[nodes[position]] = static_cast<int>(index);
    nodes.clear();
    for (Part part :
         {kBefore, isBranchFirst ? kBranch : kBeside, isBranchFirst ? kBeside : kBranch, kAfter})
      llvm::copy_if(best.plan.order[sequence], std::back_inserter(nodes),
                    [&](int node) { return parts[node] == part; });
    for (int node : best.plan.breaks)
      if (problem.nodes[node].sequence != sequence)
        plan.breaks.push_back(node);
    for (auto [previous, node] : llvm::zip(nodes, llvm::drop_begin(nodes))) {
      bool isNew = parts[previous] != parts[node];
      bool isOld = parts[node] != kBranch && partitionOf[previous] != partitionOf[node];
      if (deviceOf(problem, plan.choices, previous) != deviceOf(problem, plan.choices, node) ||
          !(isNew || isOld))
        continue;
      plan.breaks.push_back(node);
      if (isNew)
        added.push_back(node);
    }
    llvm::sort(plan.breaks);
    return plan;
  }

  bool tryBranch(const Candidate &candidate) {
    std::vector<int> branch = candidate.tree->subtreeOf(candidate.root);
    llvm::sort(branch);
    Assignment choices = best.plan.choices;
    auto move = [&](int node) {
      if (int index = choiceOn(node, candidate.device, choices); index != kNone)
        choices[node] = index;
    };
    for (int node : branch) {
      move(node);
      llvm::for_each(followers[node], move);
    }

    std::optional<TimedPlan> found;
    std::vector<Part> tried;
    for (bool keepsOthers : {true, false}) {
      budget.spend(20 * int64_t{problem.nodeCount()});
      std::vector<Part> parts = partsAround(branch, keepsOthers);
      if (parts == std::exchange(tried, parts))
        continue;
      for (bool isBranchFirst : {true, false})
        tryOrder(choices, parts, isBranchFirst, found);
    }
    if (!found || best.timing.length - found->timing.length <= length() / kLeastGainDivisor)
      return false;
    best = std::move(*found);
    return true;
  }

  void tryOrder(const Assignment &choices, llvm::ArrayRef<Part> parts, bool isBranchFirst,
                std::optional<TimedPlan> &found) {
    std::vector<int> added;
    Plan plan = arrange(choices, parts, isBranchFirst, added);
    if (!mayReorder && plan.order != best.plan.order)
      return;
    std::optional<TimedPlan> timed = task.time(plan, budget);
    // A merge saves at most a launch.
    Cost savings = 0;
    for (int node : added)
      savings = add(savings, problem.devices[deviceOf(problem, choices, node)].launch);
    if (!timed || timed->timing.length - savings < best.timing.length)
      mergePartitions(timed, std::move(plan), added);
    if (timed && (!found || task.rankOf(*timed) < task.rankOf(*found)))
      found = std::move(timed);
  }

  const SchedulingTask &task;
  const Problem &problem;
  bool mayReorder;
  TimedPlan &best;
  Budget &budget;
  Dependencies dependencies;
  std::vector<llvm::SmallVector<int, 0>> followers;
  int sequence = 0;
};

} // namespace

void overlapBranches(const SchedulingTask &task, bool mayReorder, TimedPlan &best, Budget &budget) {
  BranchSearch search(task, mayReorder, best, budget);
  for (int sequence = 0; sequence < task.problem.sequenceCount() && !budget.isSpent(); ++sequence)
    if (isEntry(task.problem.sequences[sequence]))
      search.improve(sequence);
  std::optional<TimedPlan> merged = best;
  search.mergePartitions(merged, best.plan, best.plan.breaks);
  best = std::move(*merged); // NOLINT(bugprone-unchecked-optional-access)
}

} // namespace tac::solver
