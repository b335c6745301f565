// Greedy repair: turns an assignment that violates constraints into a feasible one. The search uses
// it to get upper bounds from the optima of relaxations.
//
// A move sends a run of consecutive ops, starting at a partition boundary, to another device. Each
// round evaluates all moves with an IncrementalScore, and applies them in order of added cost per
// unit of violation removed. This is a heuristic, and can fail on a feasible problem.

#include "solver/Repair.h"

#include "solver/IncrementalScore.h"

#include "llvm/ADT/STLExtras.h"

#include <set>

namespace tac::solver {

namespace {

/// The budget steps charged for one change to an IncrementalScore.
constexpr int64_t kStepsPerChange = 60;
/// Any plan is better than none, so a repair may exceed the budget by this many changes per op and
/// device.
constexpr int64_t kOverdraftChanges = 32;

class Repairer {
public:
  Repairer(const Problem &problem, const Order &order, Assignment choices, Budget &budget)
      : problem(problem), order(order), current(problem, order, std::move(choices)),
        budget(budget) {
    budget.spend(3 * kStepsPerChange * problem.nodeCount());
    constexpr int kMinNodes = 100;
    lowestBalance = std::min<int64_t>(budget.balance(), 0) -
                    (kOverdraftChanges * kStepsPerChange * problem.deviceCount() *
                     std::max(problem.nodeCount(), kMinNodes));
  }

  std::optional<Assignment> run() {
    // First satisfy the conditions between choices, then the user's pins, and then the limits.
    for (int node = 0; node < problem.nodeCount(); ++node)
      if (problem.nodes[node].auxiliaryOf != kNone)
        adapt(node);
    for (int node = 0; node < problem.nodeCount(); ++node)
      if (problem.nodes[node].auxiliaryOf == kNone &&
          !current.meetsConditions(current.choice(node)))
        adapt(node);
    for (int node = 0; node < problem.nodeCount(); ++node)
      if (!problem.nodes[node].choices[current.choices()[node]].isAllowed && !obeyPin(node))
        return std::nullopt;
    while (current.violation() > 0)
      if (!applyBestMoves())
        return std::nullopt;
    return current.choices();
  }

private:
  /// Sends `length` ops to a device, from position `start` in the direction `step`.
  struct Move {
    double costPerBreach;
    int sequence, start, step, length, device;

    auto operator<=>(const Move &) const = default;
  };

  bool obeyPin(int node) {
    for (int offset = 0; offset < problem.deviceCount(); ++offset) {
      undoLog.clear();
      if (send(node, (problem.host + offset) % problem.deviceCount()))
        return true;
      undo();
    }
    return false;
  }

  bool isOutOfWork() const { return budget.balance() < lowestBalance; }

  void change(int node, const Choice &choice) {
    undoLog.emplace_back(node, current.choices()[node]);
    current.set(node, static_cast<int>(&choice - problem.nodes[node].choices.begin()));
    // The fixed cost covers the few terms that most nodes have. The factor of 2 pays for the undo.
    budget.spend(2 * std::max(kStepsPerChange, 4 * current.degree(node)));
  }

  /// Switches the node to the first choice with the same device, precision and rewrite whose
  /// conditions hold. Returns true if the node changed.
  bool adapt(int node) {
    const Choice &present = current.choice(node);
    auto form = [](const Choice &c) { return std::tie(c.device, c.format, c.variant); };
    for (const Choice &choice : problem.nodes[node].choices)
      if (form(choice) == form(present) && current.meetsConditions(choice)) {
        if (&choice != &present)
          change(node, choice);
        return &choice != &present;
      }
    return false;
  }

  /// Adapts the nodes that have conditions on `changed`. Returns the ops whose conditions still
  /// fail.
  llvm::SmallVector<int> adaptDependents(int changed) {
    llvm::SmallVector<int> stranded;
    if (current.dependentsOf(changed).empty())
      return stranded;
    // Going in node order visits each auxiliary node only once.
    std::set<int> pending(current.dependentsOf(changed).begin(),
                          current.dependentsOf(changed).end());
    llvm::SmallVector<int> ops;
    while (!pending.empty()) {
      int node = pending.extract(pending.begin()).value();
      budget.spend(kStepsPerChange);
      if (problem.nodes[node].auxiliaryOf == kNone)
        ops.push_back(node);
      else if (adapt(node))
        pending.insert(current.dependentsOf(node).begin(), current.dependentsOf(node).end());
    }
    for (int node : ops)
      if (!current.meetsConditions(current.choice(node)) && !adapt(node))
        stranded.push_back(node);
    return stranded;
  }

  /// Moves the op, and every op tied to it, to the device. Returns false if one cannot run there.
  bool send(int first, int device) {
    int changesLeft = 2 * problem.nodeCount();
    // The worklist holds each node with the value of `isJoint` that its partner requires, if any.
    for (llvm::SmallVector<std::pair<int, std::optional<bool>>, 8> pending = {{first, {}}};
         !pending.empty();) {
      auto [node, isJoint] = pending.pop_back_val();
      auto fits = [&](const Choice &choice) {
        return choice.device == device && choice.isAllowed && isJoint != !choice.isJoint;
      };
      const Choice &present = current.choice(node);
      if (fits(present) && current.meetsConditions(present))
        continue;
      auto rank = [&](const Choice &choice) {
        return std::tuple(!current.meetsConditions(choice), choice.isJoint, choice.cost);
      };
      const Choice *best = nullptr;
      for (const Choice &choice : problem.nodes[node].choices)
        if (fits(choice) && (!best || rank(choice) < rank(*best)))
          best = &choice;
      // `changesLeft` stops partners that would overrule each other forever.
      if (!best || --changesLeft < 0 || isOutOfWork())
        return false;
      if (fits(present) && !current.meetsConditions(*best))
        continue;
      change(node, *best);
      for (int dependent : adaptDependents(node))
        pending.push_back({dependent, {}});
      for (int index : current.tiesOf(node)) {
        const Tie &tie = problem.ties[index];
        if (!tie.exceptOnHost || current.device(tie.leader) != problem.host)
          pending.push_back({tie.leader == node ? tie.follower : tie.leader, {}});
      }
      for (int partner : current.partnersOf(node))
        if (!Joint::holds(*best, current.choice(partner)))
          pending.push_back({partner, best->isJoint});
    }
    return true;
  }

  void undo() {
    for (auto [node, choice] : llvm::reverse(undoLog))
      current.set(node, choice);
    undoLog.clear();
  }

  /// Tries every length of the move, and adds to `found` the best one that reduces the violation.
  void explore(Move move, int longest, std::vector<Move> &found) {
    double cost = current.cost();
    double violation = current.violation();
    std::optional<Move> best;
    undoLog.clear();
    for (move.length = 1; move.length <= longest; ++move.length) {
      if (!send(order[move.sequence][move.start + (move.step * (move.length - 1))], move.device))
        break;
      if (current.violation() >= violation)
        continue;
      move.costPerBreach = (current.cost() - cost) / (violation - current.violation());
      if (!best || move < *best)
        best = move;
    }
    undo();
    if (best)
      found.push_back(*best);
  }

  /// Explores the moves that start at one end of a partition. A move may cover the whole partition.
  /// If it extends the adjacent partition, it may continue up to the next partition on that device.
  void exploreFrom(int sequence, int start, int step, std::vector<Move> &found) {
    const std::vector<int> &nodes = order[sequence];
    auto deviceAt = [&](int position) {
      return static_cast<size_t>(position) < nodes.size() ? current.device(nodes[position]) : kNone;
    };
    int own = deviceAt(start);
    int behind = deviceAt(start - step);
    for (int device = 0; own != behind && device < problem.deviceCount(); ++device) {
      int longest = 0;
      for (int at = own; at != kNone && at != device && (at == own || device == behind);)
        at = deviceAt(start + (step * ++longest));
      explore({0, sequence, start, step, 0, device}, longest, found);
    }
  }

  // Runs one round. Returns false if violations remain and no further progress is possible.
  bool applyBestMoves() {
    std::vector<Move> moves;
    for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence)
      for (int start = 0; start < std::ssize(order[sequence]) && !isOutOfWork(); ++start)
        for (int step : {1, -1})
          exploreFrom(sequence, start, step, moves);
    llvm::sort(moves);
    // Evaluating all moves is expensive, so apply several, until a quarter of the violation is
    // gone.
    double goal = budget.isSpent() ? 0 : current.violation() * 0.75;
    for (const Move &move : moves) {
      double violation = current.violation();
      undoLog.clear();
      bool isSent = true;
      for (int i = 0; i < move.length && isSent; ++i)
        isSent = send(order[move.sequence][move.start + (move.step * i)], move.device);
      if (!isSent || current.violation() >= violation)
        undo();
      if (current.violation() <= goal)
        break;
    }
    return current.violation() == 0 || (!moves.empty() && !isOutOfWork());
  }

  const Problem &problem;
  const Order &order;
  IncrementalScore current;
  Budget &budget;
  int64_t lowestBalance = 0;
  /// The undo log: each changed node with its previous choice.
  std::vector<std::pair<int, int>> undoLog;
};

} // namespace

std::optional<Assignment> repair(const Problem &problem, const Order &order, Assignment choices,
                                 Budget &budget) {
  return Repairer(problem, order, std::move(choices), budget).run();
}

std::optional<Assignment> crossover(const Problem &problem, const Order &order, const Assignment &a,
                                    const Assignment &b, Budget &budget) {
  std::vector<int> differing;
  std::vector<llvm::SmallVector<int, 0>> auxiliaries(problem.nodes.size());
  for (int node = 0; node < problem.nodeCount(); ++node)
    if (int op = problem.nodes[node].auxiliaryOf; op != kNone && a[node] != b[node])
      auxiliaries[op].push_back(node);
  for (const std::vector<int> &nodes : order)
    for (int node : nodes) {
      if (a[node] != b[node])
        differing.push_back(node);
      llvm::append_range(differing, auxiliaries[node]);
    }
  budget.spend(kStepsPerChange *
               ((3 * problem.nodeCount()) + (2 * static_cast<int64_t>(differing.size()))));

  // Changing a into b and back, one node at a time, visits every crossover in both directions.
  IncrementalScore current(problem, order, a);
  std::optional<std::pair<double, size_t>> best;
  size_t count = differing.size();
  for (size_t step = 0; step < 2 * count; ++step) {
    int node = differing[step % count];
    current.set(node, step < count ? b[node] : a[node]);
    if (current.violation() == 0 && (!best || current.cost() < best->first))
      best = {current.cost(), step};
  }
  if (!best)
    return std::nullopt;
  Assignment result = a;
  for (size_t step = 0; step <= best->second; ++step)
    result[differing[step % count]] = (step < count ? b : a)[differing[step % count]];
  return result;
}

} // namespace tac::solver
