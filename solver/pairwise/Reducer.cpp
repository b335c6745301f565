// Shrinks a network by applying two kinds of exact reduction from a worklist:
//
// - Variables with one label, or with at most two neighbours, are eliminated. The latter are the
//   PBQP reductions of Scholz and Eckstein, "Register allocation for irregular architectures"
//   (2002). They alone solve chains, trees and series-parallel graphs.
// - Dead-end elimination removes a label if another is always at least as good. See Goldstein,
//   "Efficient rotamer elimination applied to protein side-chains and related spin glasses" (1994).
//
// `expand` recovers the labels of eliminated variables in reverse order.

#include "solver/pairwise/Reducer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace tac::solver {

/// The budget steps charged for handling one variable, in addition to its table entries.
static constexpr int64_t kOverhead = 60;

Reducer::Reducer(Network source, Cost cutoff, Budget &budget)
    : network(std::move(source)), cutoff(cutoff), budget(budget),
      variables(network.variableCount()) {
  network.clampTo(cutoff);
  budget.spend(network.entryCount() + (kOverhead * network.variableCount()));
  for (int variable = 0; variable < network.variableCount(); ++variable) {
    for (int label = 0; label < network.labelCount(variable); ++label)
      if (network.unary(variable)[label] < cutoff)
        variables[variable].labels.push_back(label);
    hopeless |= variables[variable].labels.empty();
  }
  if (hopeless)
    return;

  // Build the adjacency lists, merging parallel edges.
  slots.resize(network.edges().size());
  for (int edge = 0; edge < static_cast<int>(slots.size()); ++edge) {
    auto [u, v, offset] = network.edges()[edge];
    int twin = findEdge(u, v);
    if (twin == kNone) {
      link(edge);
      continue;
    }
    auto from = network.side(edge, u);
    auto to = network.side(twin, u);
    for (int a : variables[u].labels)
      for (int b : variables[v].labels)
        accumulate(to.at(a, b), from.at(a, b));
  }
  for (int variable = 0; variable < network.variableCount(); ++variable)
    touch(variable);
  reduce();
}

void Reducer::link(int edge) {
  const Network::Edge &ends = network.edges()[edge];
  for (auto [end, variable] : llvm::enumerate(std::array{ends.u, ends.v})) {
    slots[edge][end] = static_cast<int>(variables[variable].edges.size());
    variables[variable].edges.push_back(edge);
  }
}

void Reducer::unlink(int edge) {
  const Network::Edge &ends = network.edges()[edge];
  for (auto [end, variable] : llvm::enumerate(std::array{ends.u, ends.v})) {
    auto &edges = variables[variable].edges;
    int last = edges.back();
    edges[slots[edge][end]] = last;
    slots[last][network.edges()[last].u == variable ? 0 : 1] = slots[edge][end];
    edges.pop_back();
  }
}

int Reducer::findEdge(int u, int v) {
  if (variables[u].edges.size() > variables[v].edges.size())
    std::swap(u, v);
  // The edge between two high-degree variables is looked up once for each path between them, so
  // cache it. It stays valid until one of them is eliminated.
  constexpr size_t kMaxScanned = 16;
  bool areHubs = variables[u].edges.size() > kMaxScanned;
  std::pair<int, int> ends = std::minmax(u, v);
  if (auto known = areHubs ? hubEdges.find(ends) : hubEdges.end(); known != hubEdges.end())
    return known->second;
  for (int edge : variables[u].edges)
    if (network.edges()[edge].u == v || network.edges()[edge].v == v) {
      if (areHubs)
        hubEdges[ends] = edge;
      return edge;
    }
  return kNone;
}

/// Queues the variable for whichever reduction may now apply to it.
void Reducer::touch(int variable) {
  Variable &state = variables[variable];
  if (state.labels.size() == 1 || state.edges.size() <= 1)
    leaves.push_back(variable);
  else if (state.edges.size() == 2)
    bridges.push_back(variable);
  else if (--state.touchesToWait <= 0 && !std::exchange(state.awaitsPruning, true))
    toPrune.push_back(variable);
}

/// Applies reductions, cheapest kind first, until none is queued.
void Reducer::reduce() {
  while (!exceedsCutoff()) {
    if (std::vector<int> &queue = leaves.empty() ? bridges : leaves; !queue.empty()) {
      int variable = queue.back();
      queue.pop_back();
      if (!variables[variable].isEliminated)
        eliminate(variable);
    } else if (!toPrune.empty()) {
      int variable = toPrune.front();
      toPrune.pop_front();
      variables[variable].awaitsPruning = false;
      if (!variables[variable].isEliminated)
        prune(variable);
    } else {
      return;
    }
  }
}

/// Disconnects a variable that has one label, by adding its edge costs to its neighbours.
void Reducer::absorbFixed(int variable) {
  Variable &state = variables[variable];
  while (!state.edges.empty()) {
    int edge = state.edges.back();
    auto side = network.side(edge, variable);
    for (int label : variables[side.other].labels)
      accumulate(network.unary(side.other)[label], side.at(state.labels.front(), label));
    unlink(edge);
    touch(side.other);
  }
}

void Reducer::eliminate(int variable) {
  Variable &state = variables[variable];
  if (state.labels.size() == 1)
    absorbFixed(variable);
  state.isEliminated = true;
  Step step{variable, {kNone, kNone}};
  llvm::copy(state.edges, step.edges.begin());
  steps.push_back(step);

  auto [first, second] = step.edges;
  if (first == kNone) {
    Cost least = cutoff;
    for (int label : state.labels)
      least = std::min(least, network.unary(variable)[label]);
    network.constant += least;
  } else if (second == kNone) {
    foldInto(network.side(first, variable).other, variable, first);
  } else {
    bridge(variable, first, second);
  }
}

/// Eliminates a variable of degree 1, by adding its minimum cost to each label of its neighbour.
void Reducer::foldInto(int neighbour, int variable, int edge) {
  auto side = network.side(edge, variable);
  const auto &labels = variables[variable].labels;
  for (int theirs : variables[neighbour].labels) {
    Cost least = cutoff;
    for (int own : labels)
      least = std::min(least, network.unary(variable)[own] + side.at(own, theirs));
    accumulate(network.unary(neighbour)[theirs], least);
  }
  budget.spend(kOverhead +
               static_cast<int64_t>(labels.size() * variables[neighbour].labels.size()));
  unlink(edge);
  touch(neighbour);
}

/// Eliminates a variable of degree 2, by replacing its edges with one between its neighbours.
void Reducer::bridge(int variable, int first, int second) {
  int u = network.side(first, variable).other;
  int v = network.side(second, variable).other;
  unlink(first);
  unlink(second);
  int joined = findEdge(u, v);
  if (joined == kNone) {
    joined = network.addEdge(u, v);
    slots.emplace_back();
    link(joined);
  }

  auto left = network.side(first, variable);
  auto right = network.side(second, variable);
  auto result = network.side(joined, u);
  const auto &columns = variables[v].labels;
  llvm::SmallVector<Cost, 16> row;
  int64_t work = kOverhead;
  for (int a : variables[u].labels) {
    row.assign(columns.size(), cutoff);
    for (int own : variables[variable].labels) {
      Cost start = network.unary(variable)[own] + left.at(own, a);
      ++work;
      if (start >= cutoff)
        continue;
      for (size_t i = 0; i < columns.size(); ++i)
        row[i] = std::min(row[i], start + right.at(own, columns[i]));
      work += static_cast<int64_t>(columns.size());
    }
    for (size_t i = 0; i < columns.size(); ++i)
      accumulate(result.at(a, columns[i]), row[i]);
  }
  budget.spend(work);
  touch(u);
  touch(v);
}

/// Goldstein's criterion: whether `better` costs no more than `worse` for all labels of the
/// neighbours.
bool Reducer::dominates(int variable, int better, int worse) const {
  Cost margin = network.unary(variable)[worse] - network.unary(variable)[better];
  for (int edge : variables[variable].edges) {
    auto side = network.side(edge, variable);
    Cost least = cutoff;
    for (int theirs : variables[side.other].labels)
      least = std::min(least, side.at(worse, theirs) - side.at(better, theirs));
    margin += least;
  }
  return margin >= 0;
}

/// Removes the variable's labels that are dominated, or whose lower bound reaches the cutoff.
void Reducer::prune(int variable) {
  Variable &state = variables[variable];
  // Pruning reads every edge. To keep the total time linear, a high-degree variable is pruned again
  // only after a fraction of its neighbours have changed.
  constexpr int kEdgesPerTouch = 8;
  state.touchesToWait = static_cast<int>(state.edges.size()) / kEdgesPerTouch;
  llvm::SmallVector<int, 4> kept;
  llvm::SmallVector<Cost, 16> floors(network.labelCount(variable));
  int best = kNone;
  Cost bestFloor = cutoff - network.constant;
  int64_t rowLength = 0;
  for (int label : state.labels) {
    Cost floor = network.unary(variable)[label];
    rowLength = 0;
    for (int edge : state.edges) {
      auto side = network.side(edge, variable);
      Cost least = cutoff;
      for (int theirs : variables[side.other].labels)
        least = std::min(least, side.at(label, theirs));
      floor += least;
      rowLength += static_cast<int64_t>(variables[side.other].labels.size());
    }
    floors[label] = floor;
    if (floor < cutoff - network.constant)
      kept.push_back(label);
    if (floor < bestFloor)
      std::tie(best, bestFloor) = std::pair(label, floor);
  }

  // With many labels, test only the most promising one against the rest. Iterating backwards keeps
  // the first of equally good labels.
  constexpr size_t kMaxForAllPairs = 8;
  bool allPairs = kept.size() <= kMaxForAllPairs;
  auto tests = static_cast<int64_t>(state.labels.size());
  for (size_t i = kept.size(); i-- > 0;)
    if (llvm::any_of(kept, [&](int rival) {
          return rival != kept[i] && floors[rival] <= floors[kept[i]] &&
                 (allPairs || rival == best) && (++tests, dominates(variable, rival, kept[i]));
        }))
      kept.erase(kept.begin() + i);
  budget.spend(kOverhead + (tests * rowLength));

  hopeless |= kept.empty();
  if (kept.size() == state.labels.size() || hopeless)
    return;
  state.labels = std::move(kept);
  if (state.labels.size() == 1)
    return touch(variable);
  for (int edge : state.edges)
    touch(network.side(edge, variable).other);
}

/// Returns the size of the tables of a component, over the labels that are left.
size_t Reducer::entryCountOf(llvm::ArrayRef<int> group) const {
  size_t entries = 0;
  for (int variable : group) {
    size_t columns = 1;
    for (int edge : variables[variable].edges)
      if (int other = network.side(edge, variable).other; other > variable)
        columns += variables[other].labels.size();
    entries += variables[variable].labels.size() * columns;
  }
  return entries;
}

std::vector<Network> Reducer::components() {
  std::vector<Network> parts;
  std::vector<int> local(variables.size(), kNone);
  for (int root = 0; root < network.variableCount(); ++root) {
    if (variables[root].isEliminated || local[root] != kNone)
      continue;
    std::vector<int> &group = members.emplace_back(1, root);
    local[root] = 0;
    for (size_t next = 0; next < group.size(); ++next)
      for (int variable = group[next]; int edge : variables[variable].edges)
        if (int other = network.side(edge, variable).other; std::exchange(local[other], 0) == kNone)
          group.push_back(other);
    llvm::sort(group);

    Network &part = parts.emplace_back();
    part.reserve(entryCountOf(group));
    for (int variable : group) {
      const auto &labels = variables[variable].labels;
      local[variable] = part.addVariable(static_cast<int>(labels.size()));
      llvm::transform(labels, part.unary(local[variable]),
                      [&](int label) { return network.unary(variable)[label]; });
    }
    for (int variable : group)
      for (int edge : variables[variable].edges) {
        auto side = network.side(edge, variable);
        if (side.other < variable)
          continue;
        Cost *entry = part.table(part.addEdge(local[variable], local[side.other]));
        for (int own : variables[variable].labels)
          for (int theirs : variables[side.other].labels)
            *entry++ = side.at(own, theirs);
      }
  }
  return parts;
}

Labelling Reducer::expand(llvm::ArrayRef<Labelling> parts) const {
  Labelling labels(variables.size());
  for (auto [group, part] : llvm::zip_equal(members, parts))
    for (auto [variable, label] : llvm::zip_equal(group, part))
      labels[variable] = variables[variable].labels[label];
  for (const Step &step : llvm::reverse(steps)) {
    Cost least = kMaxCost;
    for (int label : variables[step.variable].labels) {
      Cost cost = network.unary(step.variable)[label];
      for (int edge : step.edges)
        if (edge != kNone) {
          auto side = network.side(edge, step.variable);
          cost += side.at(label, labels[side.other]);
        }
      if (cost < least)
        std::tie(least, labels[step.variable]) = std::pair(cost, label);
    }
  }
  return labels;
}

} // namespace tac::solver
