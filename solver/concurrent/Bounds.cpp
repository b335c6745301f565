// A schedule is no shorter than its critical path, and neither it nor a period is shorter than the
// load of the busiest device. That load is at least any weighted mean of the loads, which is a sum
// over ops, and so can be minimized op by op or by the serial solver. This is the Lagrangian bound
// for unrelated machines (van de Velde, "Duality-based algorithms for scheduling unrelated parallel
// machines", 1993). The weights are found by multiplicative updates.
#include "solver/concurrent/Bounds.h"

#include "solver/Search.h"
#include "solver/concurrent/Timing.h"

#include <cmath>
#include <numeric>

namespace tac::solver {

namespace {

/// Rounds a bound down, past any error of floating point.
Cost roundedDown(double bound) {
  return static_cast<Cost>(std::min(bound * (1 - 1e-12), static_cast<double>(kMaxCost)));
}

Cost leastCost(const Node &node, int device) {
  Cost least = node.hasAllChoices ? kMaxCost : 0;
  for (const Choice &choice : node.choices)
    if (choice.isAllowed && choice.device == device)
      least = std::min(least, choice.cost);
  return least;
}

Cost workBound(const Problem &problem, llvm::ArrayRef<double> weights) {
  double sum = 0;
  for (const Node &node : problem.nodes)
    sum += weightedWork(node, weights) * static_cast<double>(problem.runs(node.sequence));
  return roundedDown(sum);
}

/// A dependency that holds under every choice. `tensor` is null if it only orders the two ops.
struct Edge {
  int from;
  const Tensor *tensor;
};

std::vector<llvm::SmallVector<Edge, 2>> certainEdges(const Problem &problem) {
  std::vector<llvm::SmallVector<Edge, 2>> edges(problem.nodes.size());
  for (const Tensor &tensor : problem.tensors)
    for (int consumer : tensor.consumers)
      if (isEntry(problem.sequences[tensor.sequence]) &&
          llvm::none_of(tensor.unreadBy, [&](Use use) { return use.node == consumer; }))
        edges[consumer].push_back({tensor.producer, &tensor});
  for (auto [node, own] : llvm::zip_equal(problem.nodes, edges))
    for (int earlier : node.after)
      own.push_back({earlier, nullptr});
  return edges;
}

/// For each node and device, the earliest time at which the node could finish there.
class CriticalPath {
public:
  explicit CriticalPath(const Problem &problem)
      : problem(problem), edges(certainEdges(problem)),
        finishes(problem.nodes.size() * problem.devices.size(), kMaxCost) {}

  Cost sumOverEntries() {
    std::vector<Cost> lengths(problem.sequences.size());
    for (int node = 0; node < problem.nodeCount(); ++node)
      if (problem.nodes[node].sequence == kNone)
        finish(node, problem.nodes[node].choices.front().device) = 0;
    for (auto [sequence, length] : llvm::zip_equal(problem.sequences, lengths))
      for (int node : isEntry(sequence) ? llvm::ArrayRef(sequence.nodes) : llvm::ArrayRef<int>())
        length = std::max(length, visit(node));
    for (auto [sink, own] : llvm::zip_equal(problem.nodes, edges))
      for (Edge edge : sink.sequence == kNone ? llvm::ArrayRef(own) : llvm::ArrayRef<Edge>()) {
        Cost &length = lengths[edge.tensor->sequence];
        length = std::max(length, arrival(edge, sink.choices.front().device, 0));
      }
    return std::accumulate(lengths.begin(), lengths.end(), Cost{0}, add);
  }

private:
  Cost &finish(int node, int device) { return finishes[(node * problem.deviceCount()) + device]; }

  Cost leastMove(const Tensor *tensor, int from, int to) const {
    Cost least = tensor ? kMaxCost : 0;
    for (int pair = 0; tensor && pair < problem.forms * problem.forms; ++pair)
      least = std::min(least, problem.move(*tensor, (from * problem.forms) + (pair / problem.forms),
                                           (to * problem.forms) + (pair % problem.forms)));
    return least;
  }

  Cost arrival(Edge edge, int device, Cost launch) {
    Cost earliest = finish(edge.from, device);
    for (int other = 0; other < problem.deviceCount(); ++other)
      if (other != device)
        earliest = std::min(earliest, add(add(finish(edge.from, other), launch),
                                          leastMove(edge.tensor, other, device)));
    return earliest;
  }

  Cost visit(int node) {
    Cost earliest = kMaxCost;
    for (int device = 0; device < problem.deviceCount(); ++device) {
      Cost launch = problem.devices[device].launch;
      Cost start = launch;
      for (Edge edge : edges[node])
        start = std::max(start, arrival(edge, device, launch));
      finish(node, device) = add(start, leastCost(problem.nodes[node], device));
      earliest = std::min(earliest, finish(node, device));
    }
    return earliest;
  }

  const Problem &problem;
  std::vector<llvm::SmallVector<Edge, 2>> edges;
  std::vector<Cost> finishes;
};

} // namespace

double weightedWork(const Node &node, llvm::ArrayRef<double> weights) {
  double least = node.hasAllChoices ? INFINITY : 0;
  for (const Choice &choice : node.choices)
    if (choice.isAllowed)
      least = std::min(least, weights[choice.device] * static_cast<double>(choice.cost));
  return least;
}

llvm::SmallVector<double, 4> workWeights(const Problem &problem) {
  constexpr int kMostVisits = 200'000, kFewestRounds = 8, kMostRounds = 200;
  llvm::SmallVector<double, 4> weights(problem.devices.size(), 1.0 / problem.deviceCount());
  llvm::SmallVector<double, 4> best = weights;
  double bestSum = 0;
  int rounds =
      std::clamp(kMostVisits / std::max(problem.nodeCount(), 1), kFewestRounds, kMostRounds);
  for (int round = 1; round <= rounds; ++round) {
    llvm::SmallVector<double, 4> loads(weights.size());
    auto rank = [&](const Choice &choice) {
      return std::pair(!choice.isAllowed,
                       weights[choice.device] * static_cast<double>(choice.cost));
    };
    for (const Node &node : problem.nodes) {
      const Choice &least = *std::ranges::min_element(node.choices, {}, rank);
      loads[least.device] += static_cast<double>(multiply(least.cost, problem.runs(node.sequence)));
    }
    double sum = std::inner_product(loads.begin(), loads.end(), weights.begin(), 0.0);
    if (sum > bestSum)
      std::tie(bestSum, best) = std::pair(sum, weights);
    double step = 4 / std::pow(round, 0.75) / std::max(*llvm::max_element(loads), 1.0);
    for (auto [weight, load] : llvm::zip_equal(weights, loads))
      weight *= std::exp(step * load);
    double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double &weight : weights)
      weight /= total;
  }
  return best;
}

Problem weighted(const Problem &problem, llvm::ArrayRef<double> weights, double moveWeight) {
  auto scale = [](Cost &cost, double weight) {
    cost = roundedDown(static_cast<double>(cost) * weight);
  };
  Problem result = problem;
  for (auto [device, weight] : llvm::zip_equal(result.devices, weights))
    scale(device.launch, weight);
  for (Node &node : result.nodes)
    for (Choice &choice : node.choices)
      scale(choice.cost, weights[choice.device]);
  for (std::vector<Cost> &table : result.moveTables)
    for (Cost &cost : table)
      scale(cost, moveWeight);
  return result;
}

bool isChain(const Problem &problem, const Order &order) {
  std::vector<llvm::SmallVector<Edge, 2>> edges = certainEdges(problem);
  for (auto [sequence, nodes] : llvm::zip_equal(problem.sequences, order))
    for (size_t position = 1; isEntry(sequence) && position < nodes.size(); ++position)
      if (llvm::none_of(edges[nodes[position]],
                        [&](Edge edge) { return edge.from == nodes[position - 1]; }))
        return false;
  return true;
}

Cost lengthBound(const Problem &problem, llvm::ArrayRef<double> weights) {
  return std::max(CriticalPath(problem).sumOverEntries(), workBound(problem, weights));
}

Cost periodBound(const Problem &problem, const Order &order, llvm::ArrayRef<double> weights,
                 Budget &budget) {
  Cost bound = workBound(problem, weights);
  for (const Node &node : problem.nodes) {
    if (node.sequence == kNone || !isEntry(problem.sequences[node.sequence]))
      continue;
    Cost least = kMaxCost;
    for (int device = 0; device < problem.deviceCount(); ++device)
      least = std::min(least, add(leastCost(node, device), problem.devices[device].launch));
    bound = std::max(bound, least);
  }
  if (!llvm::all_of(problem.nodes, std::mem_fn(&Node::hasAllChoices)))
    return bound;
  return std::max(bound, search(weighted(problem, weights, 0), order, nullptr, {}, budget).bound);
}

} // namespace tac::solver
