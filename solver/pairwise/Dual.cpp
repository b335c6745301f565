#include "solver/pairwise/Dual.h"

#include "llvm/ADT/STLExtras.h"

namespace tac::solver {

Dual::Dual(const Network &network)
    : network(network), earlier(network.variableCount()), later(network.variableCount()),
      lowerBound(network.constant) {
  for (int variable = 0; variable < network.variableCount(); ++variable) {
    starts.push_back(beliefs.size());
    llvm::append_range(beliefs,
                       llvm::ArrayRef(network.unary(variable), network.labelCount(variable)));
  }
  size_t size = 0;
  for (auto [index, edge] : llvm::enumerate(network.edges())) {
    auto [first, second] = std::minmax(edge.u, edge.v);
    size_t secondStart = size + network.labelCount(first);
    later[first].push_back({static_cast<int>(index), size, secondStart});
    earlier[second].push_back({static_cast<int>(index), secondStart, size});
    size = secondStart + network.labelCount(second);
  }
  moved.resize(size);
}

void Dual::visit(int variable, const Ends &done, const Ends &ahead) {
  int labels = network.labelCount(variable);
  Cost *own = belief(variable);
  for (const End &end : done) {
    auto side = network.side(end.edge, variable);
    int others = network.labelCount(side.other);
    const Cost *theirs = &moved[end.other];
    for (int a = 0; a < labels; ++a) {
      Cost least = side.at(a, 0) - theirs[0];
      for (int b = 1; b < others; ++b)
        least = std::min(least, side.at(a, b) - theirs[b]);
      own[a] += least - std::exchange(moved[end.own + a], least);
    }
  }

  Cost least = *std::min_element(own, own + labels);
  lowerBound += least;
  auto shares = static_cast<Cost>(std::max<size_t>({done.size(), ahead.size(), 1}));
  for (int a = 0; a < labels; ++a) {
    own[a] -= least;
    Cost share = own[a] / shares;
    for (const End &end : ahead)
      moved[end.own + a] -= share;
    own[a] -= share * static_cast<Cost>(ahead.size());
  }
}

void Dual::sweep(Budget &budget) {
  int count = network.variableCount();
  for (int variable = 0; variable < count; ++variable)
    visit(variable, earlier[variable], later[variable]);
  for (int variable = count; variable-- > 0;)
    visit(variable, later[variable], earlier[variable]);
  budget.spend((2 * network.entryCount()) + (8 * static_cast<int64_t>(moved.size())));
}

Labelling Dual::decode() const {
  Labelling labels(network.variableCount());
  llvm::SmallVector<Cost, 16> costs;
  for (int variable = 0; variable < network.variableCount(); ++variable) {
    int count = network.labelCount(variable);
    costs.assign(belief(variable), belief(variable) + count);
    for (const End &end : earlier[variable]) {
      auto side = network.side(end.edge, variable);
      for (int a = 0; a < count; ++a)
        costs[a] += side.at(a, labels[side.other]) - moved[end.own + a];
    }
    labels[variable] = static_cast<int>(llvm::min_element(costs) - costs.begin());
  }
  return labels;
}

std::vector<llvm::SmallVector<Cost, 4>> Dual::reducedCosts() const {
  std::vector<llvm::SmallVector<Cost, 4>> result;
  for (int variable = 0; variable < network.variableCount(); ++variable) {
    int count = network.labelCount(variable);
    auto &costs = result.emplace_back(belief(variable), belief(variable) + count);
    for (const End &end : llvm::concat<const End>(earlier[variable], later[variable])) {
      auto side = network.side(end.edge, variable);
      for (int a = 0; a < count; ++a) {
        Cost least = kMostCost;
        for (int b = 0; b < network.labelCount(side.other); ++b)
          least = std::min(least, side.at(a, b) - moved[end.other + b]);
        costs[a] += least - moved[end.own + a];
      }
    }
  }
  return result;
}

Network Dual::shifted() const {
  Network result = network;
  result.constant = lowerBound;
  for (int variable = 0; variable < network.variableCount(); ++variable) {
    int count = network.labelCount(variable);
    std::copy_n(belief(variable), count, result.unary(variable));
    for (const End &end : later[variable]) {
      auto side = result.side(end.edge, variable);
      for (int a = 0; a < count; ++a)
        for (int b = 0; b < network.labelCount(side.other); ++b)
          side.at(a, b) -= moved[end.own + a] + moved[end.other + b];
    }
  }
  result.clampTo(kForbidden);
  return result;
}

} // namespace tac::solver
