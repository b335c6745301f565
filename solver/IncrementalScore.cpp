#include "solver/IncrementalScore.h"

#include "llvm/ADT/STLExtras.h"

namespace tac::solver {

IncrementalScore::IncrementalScore(const Problem &problem, const Order &order, Assignment choices,
                                   const Concurrency *concurrency)
    : problem(problem), order(order), assignment(std::move(choices)), concurrency(concurrency),
      busy(resourceCount(problem)), positions(problem.nodes.size()), reads(positions.size()),
      writes(positions.size()), ties(positions.size()), bodies(positions.size()),
      partners(positions.size()), dependents(positions.size()), weights(positions.size()),
      readers(problem.tensors.size() * problem.siteCount()),
      holders(problem.weights.size() * problem.devices.size()),
      partitions(problem.sequences.size() * problem.devices.size()),
      heldBytes(problem.devices.size()) {
  for (auto [index, tensor] : llvm::enumerate(problem.tensors)) {
    writes[tensor.producer].push_back(static_cast<int>(index));
    for (int consumer : tensor.consumers)
      if (consumer != tensor.producer &&
          (reads[consumer].empty() || std::cmp_not_equal(reads[consumer].back(), index)))
        reads[consumer].push_back(static_cast<int>(index));
  }
  for (auto [index, weight] : llvm::enumerate(problem.weights)) {
    typicalWeight +=
        static_cast<double>(weight.bytes) / static_cast<double>(problem.weights.size());
    for (auto [user, variant] : weight.users)
      weights[user].emplace_back(static_cast<int>(index), variant);
  }
  for (int node = 0; node < problem.nodeCount(); ++node) {
    for (const Choice &own : problem.nodes[node].choices)
      for (const Condition &condition : problem.conditionsOf(own))
        if (auto &list = dependents[condition.node]; list.empty() || list.back() != node)
          list.push_back(node);
  }
  for (auto [index, tie] : llvm::enumerate(problem.ties)) {
    if (tie.leader == tie.follower)
      continue;
    ties[tie.leader].push_back(static_cast<int>(index));
    ties[tie.follower].push_back(static_cast<int>(index));
    breaches += device(tie.leader) != device(tie.follower) &&
                (!tie.exceptOnHost || device(tie.leader) != problem.host);
  }
  for (auto [first, second] : problem.joints) {
    partners[first].push_back(second);
    partners[second].push_back(first);
    breaches += !Joint::holds(choice(first), choice(second));
  }
  for (int sequence = 0; sequence < problem.sequenceCount(); ++sequence) {
    if (int caller = problem.sequences[sequence].caller; caller != kNone)
      bodies[caller].push_back(sequence);
    int size = static_cast<int>(order[sequence].size());
    for (int position = 0; position < size; ++position) {
      positions[order[sequence][position]] = position;
      countLaunch(sequence, position, 1);
    }
    countSmall(sequence, 0, size - 1, 1);
  }
  for (int node = 0; node < problem.nodeCount(); ++node)
    countOwnTerms(node, 1);
}

double IncrementalScore::violation() const {
  double sum = breaches;
  for (auto [device, bytes] : llvm::zip_equal(problem.devices, heldBytes))
    if (device.weightBytes && bytes > *device.weightBytes)
      sum += static_cast<double>(bytes - *device.weightBytes) / typicalWeight;
  return sum;
}

bool IncrementalScore::meetsConditions(const Choice &own) const {
  return llvm::all_of(problem.conditionsOf(own),
                      [&](const Condition &c) { return c.holds(choice(c.node)); });
}

int64_t IncrementalScore::degree(int node) const {
  return static_cast<int64_t>(reads[node].size() + writes[node].size() + ties[node].size() +
                              weights[node].size() + dependents[node].size());
}

void IncrementalScore::set(int node, int choice) {
  if (assignment[node] == choice)
    return;
  count(node, -1);
  assignment[node] = choice;
  count(node, 1);
}

/// Adds (`sign` = 1) or subtracts (`sign` = -1) every term that depends on the node's choice.
void IncrementalScore::count(int node, int sign) {
  countOwnTerms(node, sign);
  for (int tensor : writes[node])
    for (int site = 0; site < problem.siteCount(); ++site)
      if (readers[(tensor * problem.siteCount()) + site] > 0)
        countMove(problem.tensors[tensor], site, sign);
  for (int index : ties[node]) {
    const Tie &tie = problem.ties[index];
    if (device(tie.leader) != device(tie.follower) &&
        (!tie.exceptOnHost || device(tie.leader) != problem.host))
      breaches += sign;
  }
  for (int partner : partners[node])
    breaches += Joint::holds(choice(node), choice(partner)) ? 0 : sign;
  for (int dependent : dependents[node])
    for (const Condition &condition : problem.conditionsOf(choice(dependent)))
      breaches += condition.node == node && !condition.holds(choice(node)) ? sign : 0;
  if (int sequence = problem.nodes[node].sequence; sequence != kNone) {
    countLaunch(sequence, positions[node], sign);
    countLaunch(sequence, positions[node] + 1, sign);
    countSmall(sequence, positions[node] - 1, positions[node] + 1, sign);
  }
  for (int body : bodies[node]) {
    countLaunch(body, 0, sign);
    countSmall(body, 0, 0, sign);
  }
}

/// Counts the node's own terms: its cost, its conditions, and the tensors and weights that it
/// reads.
void IncrementalScore::countOwnTerms(int node, int sign) {
  const Choice &choice = problem.nodes[node].choices[assignment[node]];
  countWork(choice.device, multiply(choice.cost, problem.runs(problem.nodes[node].sequence)), sign);
  breaches += choice.isAllowed ? 0 : sign;
  for (const Condition &condition : problem.conditionsOf(choice))
    breaches += condition.holds(this->choice(condition.node)) ? 0 : sign;
  auto crossesZero = [&](int &counter) { return (counter += sign) == (sign > 0 ? 1 : 0); };
  for (int index : reads[node]) {
    const Tensor &tensor = problem.tensors[index];
    int site = problem.destination(tensor, node, choice);
    if (site != kNone && crossesZero(readers[(index * problem.siteCount()) + site]))
      countMove(tensor, site, sign);
  }
  for (auto [weight, variant] : weights[node])
    if (variant == choice.variant &&
        crossesZero(holders[(weight * problem.deviceCount()) + choice.device]))
      heldBytes[choice.device] += sign * problem.weights[weight].bytes;
}

void IncrementalScore::countWork(int device, Cost cost, int sign) {
  total += static_cast<double>(cost) * sign;
  busy[device] += static_cast<double>(cost) * sign;
}

void IncrementalScore::countMove(const Tensor &tensor, int site, int sign) {
  int source = problem.origin(tensor, choice(tensor.producer));
  int64_t runs = problem.runs(tensor.sequence);
  total += static_cast<double>(multiply(problem.move(tensor, source, site), runs)) * sign;
  if (concurrency && source != site)
    forEachLeg(problem, *concurrency, tensor, source, site, [&](int resource, Cost cost) {
      busy[resource] += static_cast<double>(multiply(cost, runs)) * sign;
    });
}

int IncrementalScore::deviceBefore(int sequence, int position) const {
  int node = position > 0 ? order[sequence][position - 1] : problem.sequences[sequence].caller;
  return node == kNone ? kNone : device(node);
}

void IncrementalScore::countLaunch(int sequence, int position, int sign) {
  if (position >= static_cast<int>(order[sequence].size()))
    return;
  int own = device(order[sequence][position]);
  if (own == deviceBefore(sequence, position))
    return;
  const Device &limits = problem.devices[own];
  countWork(own, multiply(limits.launch, problem.runs(sequence)), sign);
  int &started = partitions[(sequence * problem.deviceCount()) + own];
  if (limits.maxPartitions && std::max(started, started + sign) > *limits.maxPartitions)
    breaches += sign;
  started += sign;
}

/// Counts the partitions below the minimum size that overlap positions `first` to `last`.
void IncrementalScore::countSmall(int sequence, int first, int last, int sign) {
  const std::vector<int> &nodes = order[sequence];
  int size = static_cast<int>(nodes.size());
  first = std::max(first, 0);
  for (int position = first; position <= std::min(last, size - 1); ++position) {
    int own = device(nodes[position]);
    int least = problem.devices[own].minPartitionOps;
    if (least <= 1 || (position > first && device(nodes[position - 1]) == own))
      continue;
    int begin = position;
    int end = position + 1;
    int ops = choice(nodes[position]).ops;
    while (ops < least && begin > 0 && device(nodes[begin - 1]) == own)
      ops += choice(nodes[--begin]).ops;
    while (ops < least && end < size && device(nodes[end]) == own)
      ops += choice(nodes[end++]).ops;
    if (ops < least && deviceBefore(sequence, begin) != own)
      breaches += sign;
  }
}

} // namespace tac::solver
