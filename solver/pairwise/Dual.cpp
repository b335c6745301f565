// Computes a lower bound on a network's minimum by sequential tree-reweighted message passing
// (TRW-S), which is block coordinate ascent on the dual of the linear programming relaxation.
//
// A sweep visits the variables forwards and then backwards. Each variable collects messages from
// the edges behind it, adds its minimum to the bound, and spreads the remaining cost over the edges
// ahead. The bound never decreases, but on a graph with cycles it may stall below the optimum.
//
// See Kolmogorov, "Convergent tree-reweighted message passing for energy minimization" (2006).

#include "solver/pairwise/Dual.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace tac::solver {

static constexpr int kShareBits = 63;

Dual::Dual(const Network &network)
    : network(network), ends(2 * network.edges().size()),
      groupStarts((2 * network.variableCount()) + 1), lowerBound(network.constant) {
  for (int variable = 0; variable < network.variableCount(); ++variable) {
    size_t labels = network.labelCount(variable);
    starts.push_back(beliefs.size());
    llvm::append_range(beliefs, llvm::ArrayRef(network.unary(variable), labels));
    scratch.resize(std::max(scratch.size(), labels));
  }

  // Sort the edge ends by variable, with the edges to earlier variables first (a counting sort).
  auto groupOf = [](int own, int other) { return (2 * own) + (own < other ? 1 : 0); };
  for (const Network::Edge &edge : network.edges()) {
    ++groupStarts[groupOf(edge.u, edge.v)];
    ++groupStarts[groupOf(edge.v, edge.u)];
  }
  std::partial_sum(groupStarts.begin(), groupStarts.end(), groupStarts.begin());
  size_t size = 0;
  for (int edge = 0; edge < std::ssize(network.edges()); ++edge) {
    auto [u, v, offset] = network.edges()[edge];
    size_t middle = size + network.labelCount(u);
    ends[--groupStarts[groupOf(u, v)]] = {network.side(edge, u), edge, network.labelCount(v), size,
                                          middle};
    ends[--groupStarts[groupOf(v, u)]] = {network.side(edge, v), edge, network.labelCount(u),
                                          middle, size};
    size = middle + network.labelCount(v);
  }
  messages.resize(size);
  // The TRW-S weight of a variable is 1 / max(edges to earlier variables, edges to later ones).
  for (int variable = 0; variable < network.variableCount(); ++variable)
    shares.push_back((uint64_t{1} << kShareBits) /
                     std::max<size_t>({earlier(variable).size(), later(variable).size(), 1}));
}

/// Calls `use` with a small `count` as a compile-time constant, so that loops over labels unroll.
template <typename Use>
static void withConstant(int count, Use use) {
  switch (count) {
  case 2:
    return use(std::integral_constant<int, 2>());
  case 3:
    return use(std::integral_constant<int, 3>());
  case 4:
    return use(std::integral_constant<int, 4>());
  default:
    return use(count);
  }
}

void Dual::rowMinima(const End &end, int labels, Cost *minima) const {
  const Cost *theirs = &messages[end.other];
  const auto side = end.side;
  withConstant(end.otherLabels, [&](auto others) {
    for (int a = 0; a < labels; ++a) {
      Cost least = side.at(a, 0) - theirs[0];
      for (int b = 1; b < others; ++b)
        least = std::min(least, side.at(a, b) - theirs[b]);
      minima[a] = least;
    }
  });
}

void Dual::visit(int variable, llvm::ArrayRef<End> done, llvm::ArrayRef<End> ahead) {
  withConstant(network.labelCount(variable), [&](auto labels) {
    Cost *own = belief(variable);
    // Collect: for each label, move the minimum of each edge behind into the belief.
    for (const End &end : done) {
      rowMinima(end, labels, scratch.data());
      for (int a = 0; a < labels; ++a)
        own[a] += scratch[a] - std::exchange(messages[end.own + a], scratch[a]);
    }

    // Normalize: move the belief's minimum into the lower bound.
    Cost least = own[0];
    for (int a = 1; a < labels; ++a)
      least = std::min(least, own[a]);
    lowerBound += least;
    // Distribute: give each edge ahead an equal share, rounded down. The belief keeps the rest.
    for (int a = 0; a < labels; ++a) {
      scratch[a] = static_cast<Cost>(
          (static_cast<__uint128_t>(own[a] - least) * shares[variable]) >> kShareBits);
      own[a] -= least + (scratch[a] * std::ssize(ahead));
    }
    for (const End &end : ahead)
      for (int a = 0; a < labels; ++a)
        messages[end.own + a] -= scratch[a];
  });
}

void Dual::sweep(Budget &budget) {
  int count = network.variableCount();
  for (int variable = 0; variable < count; ++variable)
    visit(variable, earlier(variable), later(variable));
  for (int variable = count; variable-- > 0;)
    visit(variable, later(variable), earlier(variable));
  budget.spend((2 * network.entryCount()) + (8 * static_cast<int64_t>(messages.size())));
}

Labelling Dual::decode() const {
  Labelling labels(network.variableCount());
  llvm::SmallVector<Cost, 16> costs;
  for (int variable = 0; variable < network.variableCount(); ++variable) {
    int count = network.labelCount(variable);
    costs.assign(belief(variable), belief(variable) + count);
    for (const End &end : earlier(variable))
      for (int a = 0; a < count; ++a)
        costs[a] += end.side.at(a, labels[end.side.other]) - messages[end.own + a];
    labels[variable] = static_cast<int>(llvm::min_element(costs) - costs.begin());
  }
  return labels;
}

std::vector<llvm::ArrayRef<Cost>> Dual::reducedCosts() {
  reduced = beliefs;
  std::vector<llvm::ArrayRef<Cost>> result;
  for (int variable = 0; variable < network.variableCount(); ++variable) {
    int count = network.labelCount(variable);
    Cost *costs = &reduced[starts[variable]];
    for (const End &end : around(variable)) {
      rowMinima(end, count, scratch.data());
      for (int a = 0; a < count; ++a)
        costs[a] += scratch[a] - messages[end.own + a];
    }
    result.emplace_back(costs, count);
  }
  return result;
}

Network Dual::reparameterized() const {
  Network result = network;
  result.constant = lowerBound;
  for (int variable = 0; variable < network.variableCount(); ++variable) {
    int count = network.labelCount(variable);
    std::copy_n(belief(variable), count, result.unary(variable));
    for (const End &end : later(variable)) {
      auto side = result.side(end.edge, variable);
      for (int a = 0; a < count; ++a)
        for (int b = 0; b < network.labelCount(side.other); ++b)
          side.at(a, b) -= messages[end.own + a] + messages[end.other + b];
    }
  }
  result.clampTo(kForbidden);
  return result;
}

} // namespace tac::solver
