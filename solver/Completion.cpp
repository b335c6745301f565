// Completes a partial plan by cheapest insertion, as in the travelling salesman heuristic
// (Rosenkrantz, Stearns and Lewis, SIAM J. Comput. 1977). Each missing op is tried on each device
// in three gaps of the order: after its producers, before its consumers, and at the first change of
// device between those. The cheapest is kept.
#include "solver/Completion.h"

#include "llvm/ADT/SetVector.h"

namespace tac::solver {

namespace {

class Completer {
public:
  Completer(const Problem &problem, const PartialPlan &partial, bool mayMove)
      : problem(problem), partial(partial), mayMove(mayMove),
        plan{Assignment(problem.nodes.size(), kNone), {}}, positions(problem.nodes.size(), kNone),
        gaps(problem.nodes.size(), kNone), reads(problem.nodes.size()),
        writes(problem.nodes.size()) {
    for (const Tensor &tensor : problem.tensors) {
      writes[tensor.producer].push_back(&tensor);
      for (int consumer : tensor.consumers)
        reads[consumer].push_back(&tensor);
    }
  }

  std::optional<Plan> run() {
    for (int node = 0; node < problem.nodeCount(); ++node)
      if (problem.nodes[node].sequence == kNone)
        plan.choices[node] = 0;
      else if (auto [device, variant] = partial.decisions[node];
               device != kNone && !choose(node, device, variant, /*heedsConditions=*/false))
        return std::nullopt;
    for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence)
      if (!completeSequence(sequence))
        return std::nullopt;
    // All variants are now fixed, so pick the choices whose conditions hold. Auxiliary nodes go
    // first, because conditions refer to them.
    for (bool isAuxiliary : {true, false})
      for (int node = 0; node < problem.nodeCount(); ++node)
        if ((problem.nodes[node].auxiliaryOf != kNone) == isAuxiliary &&
            !choose(node, choiceOf(node).device, choiceOf(node).variant, /*heedsConditions=*/true))
          return std::nullopt;
    return std::move(plan);
  }

private:
  const Choice &choiceOf(int node) const { return problem.nodes[node].choices[plan.choices[node]]; }
  int deviceOf(int node) const {
    return node == kNone || plan.choices[node] == kNone ? kNone : choiceOf(node).device;
  }

  bool choose(int node, int device, int variant, bool heedsConditions) {
    auto holds = [&](const Condition &c) { return !heedsConditions || c.holds(choiceOf(c.node)); };
    for (auto [index, choice] : llvm::enumerate(problem.nodes[node].choices))
      if (choice.device == device && choice.variant == variant &&
          llvm::all_of(problem.conditionsOf(choice), holds)) {
        plan.choices[node] = static_cast<int>(index);
        return true;
      }
    return false;
  }

  /// Returns the devices on either side of a gap. Gap `i` is just before the `i`th decided op.
  std::pair<int, int> devicesAround(int sequence, int gap) const {
    const std::vector<int> &decided = partial.order[sequence];
    return {deviceOf(gap == 0 ? problem.sequences[sequence].caller : decided[gap - 1]),
            gap == std::ssize(decided) ? kNone : deviceOf(decided[gap])};
  }

  bool completeSequence(int sequence) {
    std::vector<int> nodes = partial.order[sequence];
    auto count = static_cast<int>(nodes.size());
    for (auto [position, node] : llvm::enumerate(nodes))
      positions[node] = static_cast<int>(position);
    std::vector<int> nextChange(count + 1, count);
    for (int gap = count - 1; gap >= 0; --gap) {
      auto [before, after] = devicesAround(sequence, gap);
      nextChange[gap] = before == after ? nextChange[gap + 1] : gap;
    }
    int sourceGap = 0;
    for (int node : problem.sequences[sequence].nodes) {
      if (positions[node] != kNone) {
        ++sourceGap;
        continue;
      }
      int first = earliestGap(node);
      int last = std::max(first, latestGap(node));
      bool isFree = mayMove && problem.sequences[sequence].mayReorder;
      if (!(isFree ? insert(node, {last, first, std::min(nextChange[first], last)})
                   : insert(node, sourceGap)))
        return false;
      nodes.push_back(node);
    }
    // Within a gap, the ops that continue a partition stay next to it.
    auto placeOf = [&](int node) {
      if (positions[node] != kNone)
        return std::tuple(positions[node], 3, node);
      auto [before, after] = devicesAround(sequence, gaps[node]);
      int side = mayMove ? int{deviceOf(node) == after} - int{deviceOf(node) == before} : 0;
      return std::tuple(gaps[node], side, node);
    };
    llvm::sort(nodes, [&](int a, int b) { return placeOf(a) < placeOf(b); });
    plan.order.push_back(std::move(nodes));
    return true;
  }

  bool sharesSequence(int a, int b) const {
    return problem.nodes[a].sequence == problem.nodes[b].sequence;
  }

  int earliestGap(int node) const {
    int gap = 0;
    for (const Tensor *tensor : reads[node])
      if (int producer = tensor->producer; sharesSequence(node, producer))
        gap = std::max({gap, positions[producer] + 1, gaps[producer]});
    return gap;
  }

  int latestGap(int node) const {
    auto gap = static_cast<int>(partial.order[problem.nodes[node].sequence].size());
    llvm::SmallSetVector<int, 4> missing;
    missing.insert(node);
    for (size_t next = 0; next < missing.size(); ++next)
      for (const Tensor *tensor : writes[missing[next]])
        for (int consumer : tensor->consumers)
          if (sharesSequence(node, consumer) && positions[consumer] != kNone)
            gap = std::min(gap, positions[consumer]);
          else if (sharesSequence(node, consumer))
            missing.insert(consumer);
    return gap;
  }

  /// Returns the cost of transferring the op's operands and results if it runs on the device.
  Cost movesFor(int node, int device) const {
    auto site = [&](int own) { return own * problem.forms; };
    Cost cost = 0;
    for (const Tensor *tensor : reads[node])
      if (int source = deviceOf(tensor->producer);
          source != kNone &&
          llvm::none_of(tensor->consumers, [&](int other) { return deviceOf(other) == device; }))
        cost = add(cost, problem.move(*tensor, site(source), site(device)));
    for (const Tensor *tensor : writes[node])
      for (int other = 0; other < problem.deviceCount(); ++other)
        if (llvm::any_of(tensor->consumers, [&](int reader) { return deviceOf(reader) == other; }))
          cost = add(cost, problem.move(*tensor, site(device), site(other)));
    return cost;
  }

  /// Returns whether inserting an op in the gap risks violating a partition limit, and the launch
  /// cost of the partitions that it adds.
  std::pair<bool, Cost> launchesFor(int sequence, int gap, int device) const {
    auto [before, after] = devicesAround(sequence, gap);
    if (device == before || device == after)
      return {false, 0};
    const Device &own = problem.devices[device];
    bool isLimited = own.maxPartitions || own.minPartitionOps > 1;
    if (before != after || after == kNone)
      return {isLimited, own.launch};
    const Device &split = problem.devices[after];
    return {isLimited || split.maxPartitions, add(own.launch, split.launch)};
  }

  bool insert(int node, llvm::ArrayRef<int> candidateGaps) {
    std::optional<std::pair<bool, Cost>> least;
    int best = kNone;
    for (auto [index, choice] : llvm::enumerate(problem.nodes[node].choices)) {
      if (!choice.isAllowed || choice.variant != 0)
        continue;
      Cost own = add(choice.cost, movesFor(node, choice.device));
      for (int gap : candidateGaps) {
        auto [isRisky, launches] = launchesFor(problem.nodes[node].sequence, gap, choice.device);
        if (std::pair cost(isRisky, add(own, launches)); !least || cost < *least) {
          least = cost;
          best = static_cast<int>(index);
          gaps[node] = gap;
        }
      }
    }
    plan.choices[node] = best;
    return best != kNone;
  }

  const Problem &problem;
  const PartialPlan &partial;
  bool mayMove;
  Plan plan;
  /// Indexed by node: the position of a decided op, and the gap chosen for an inserted op.
  std::vector<int> positions, gaps;
  std::vector<llvm::SmallVector<const Tensor *, 2>> reads, writes;
};

} // namespace

std::optional<Plan> complete(const Problem &problem, const PartialPlan &partial, bool mayMove) {
  return Completer(problem, partial, mayMove).run();
}

} // namespace tac::solver
