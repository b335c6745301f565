#include "solver/Checker.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

namespace tac::solver {

static bool choosesForEveryNode(const Problem &problem, const Assignment &choices) {
  if (choices.size() != problem.nodes.size())
    return false;
  for (auto [node, choice] : llvm::zip_equal(problem.nodes, choices))
    if (static_cast<size_t>(choice) >= node.choices.size())
      return false;
  return true;
}

static bool keepsDependencies(const Problem &problem, const Order &order) {
  if (order.size() != problem.sequences.size())
    return false;
  std::vector<int> positions(problem.nodes.size(), kNone);
  for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence) {
    const Sequence &source = problem.sequences[sequence];
    if (order[sequence].size() != source.nodes.size() ||
        (!source.mayReorder && order[sequence] != source.nodes))
      return false;
    int position = 0;
    for (int node : order[sequence]) {
      if (static_cast<size_t>(node) >= positions.size() || positions[node] != kNone ||
          problem.nodes[node].sequence != sequence)
        return false;
      int bound = problem.nodes[node].directlyAfter;
      if (bound != kNone && (position == 0 || order[sequence][position - 1] != bound))
        return false;
      positions[node] = position++;
    }
  }
  auto precedes = [&](int first, int second) {
    return positions[first] <= positions[second] || positions[second] == kNone ||
           problem.nodes[first].sequence != problem.nodes[second].sequence;
  };
  for (int node = 0; node < problem.nodeCount(); ++node)
    for (int earlier : problem.nodes[node].after)
      if (!precedes(earlier, node))
        return false;
  for (const Tensor &tensor : problem.tensors)
    for (int consumer : tensor.consumers)
      if (!precedes(tensor.producer, consumer))
        return false;
  return true;
}

static void scoreSequence(const Problem &problem, llvm::ArrayRef<Choice> chosen, int sequence,
                          const std::vector<int> &nodes, llvm::ArrayRef<int> breaks, Score &score) {
  SequenceScore &own = score.sequences[sequence];
  int caller = problem.sequences[sequence].caller;
  int position = 0;
  for (int node : nodes) {
    const Choice &choice = chosen[node];
    own.ops = add(own.ops, choice.cost);
    if (own.partitions.empty() || own.partitions.back().device != choice.device ||
        llvm::binary_search(breaks, node)) {
      bool continues = position == 0 && caller != kNone && chosen[caller].device == choice.device;
      own.partitions.push_back({choice.device, position, position, !continues});
    }
    own.partitions.back().end = ++position;
    own.partitions.back().ops += choice.ops;
  }

  llvm::SmallVector<int, 8> counts(problem.devices.size());
  for (const Partition &partition : own.partitions) {
    if (!partition.isLaunched)
      continue;
    const Device &device = problem.devices[partition.device];
    own.launches = add(own.launches, device.launch);
    if (counts[partition.device]++ == device.maxPartitions)
      score.violations.push_back({Violation::TooManyPartitions, partition.device, sequence});
    if (partition.ops < device.minPartitionOps)
      score.violations.push_back({Violation::PartitionTooSmall, partition.device, sequence});
  }
}

static void scoreMoves(const Problem &problem, llvm::ArrayRef<Choice> chosen, Score &score) {
  int index = 0;
  for (const Tensor &tensor : problem.tensors) {
    SequenceScore &own = score.sequences[tensor.sequence];
    llvm::SmallVector<int, 8> reached = {problem.origin(tensor, chosen[tensor.producer])};
    for (int consumer : tensor.consumers) {
      int site = problem.destination(tensor, consumer, chosen[consumer]);
      if (site == kNone || llvm::is_contained(reached, site))
        continue;
      reached.push_back(site);
      Cost cost = problem.move(tensor, reached.front(), reached.back());
      own.moves = add(own.moves, cost);
      own.transfers.push_back(
          {index, chosen[tensor.producer].device, chosen[consumer].device, cost, site});
    }
    ++index;
  }
}

static void weighDevices(const Problem &problem, llvm::ArrayRef<Choice> chosen, Score &score) {
  score.weightBytes.resize(problem.devices.size());
  for (int device = 0; device < problem.deviceCount(); ++device) {
    for (const Weight &weight : problem.weights)
      if (llvm::any_of(weight.users,
                       [&](Use use) { return needsOn(device, use, chosen[use.node]); }))
        score.weightBytes[device] = add(score.weightBytes[device], weight.bytes);
    if (score.weightBytes[device] > problem.devices[device].weightBytes.value_or(kMaxCost))
      score.violations.push_back({Violation::TooManyWeights, device});
  }
}

Score check(const Problem &problem, const Assignment &choices, const Order &order,
            llvm::ArrayRef<int> breaks) {
  Score score;
  auto splitsBlock = [&](int node) { return problem.nodes[node].directlyAfter != kNone; };
  if (!choosesForEveryNode(problem, choices) || !keepsDependencies(problem, order) ||
      llvm::any_of(breaks, splitsBlock)) {
    score.violations.push_back({Violation::Malformed});
    return score;
  }
  std::vector<Choice> chosen;
  chosen.reserve(choices.size());
  for (auto [node, choice] : llvm::zip_equal(problem.nodes, choices))
    if (!chosen.emplace_back(node.choices[choice]).isAllowed)
      score.violations.push_back({Violation::RuledOut, chosen.back().device, node.sequence});
  for (const Tie &tie : problem.ties) {
    int device = chosen[tie.leader].device;
    if (device != chosen[tie.follower].device && (!tie.exceptOnHost || device != problem.host))
      score.violations.push_back({Violation::BrokenTie, device});
  }

  for (const Joint &joint : problem.joints)
    if (!Joint::holds(chosen[joint.first], chosen[joint.second]))
      score.violations.push_back({Violation::BrokenTie, chosen[joint.first].device});
  for (const Choice &choice : chosen)
    for (const Condition &condition : problem.conditionsOf(choice))
      if (!condition.holds(chosen[condition.node]))
        score.violations.push_back({Violation::UnmetCondition, choice.device});

  score.sequences.resize(problem.sequences.size());
  scoreMoves(problem, chosen, score);
  weighDevices(problem, chosen, score);
  for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence) {
    scoreSequence(problem, chosen, sequence, order[sequence], breaks, score);
    score.total =
        add(score.total, multiply(score.sequences[sequence].total(), problem.runs(sequence)));
  }
  return score;
}

} // namespace tac::solver
