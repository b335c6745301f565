// A pairwise cost network: a sum of cost tables over single variables and pairs of variables.
// Minimizing it is MAP inference in a pairwise Markov random field. Nothing under pairwise/ knows
// what the variables mean.
#pragma once

#include "solver/Problem.h"

#include "llvm/ADT/ArrayRef.h"

namespace tac::solver {

/// The cost that marks a label or pair of labels as infeasible. It is small enough that a sum over
/// the edges of any variable cannot overflow.
inline constexpr Cost kForbidden = Cost{1} << 45;

/// For each variable, one of its labels.
using Labelling = std::vector<int>;

/// Every table entry is between 0 and `kForbidden`.
class Network {
public:
  struct Edge {
    int u, v;
    /// The offset of the edge's table, which has a row for each label of `u`.
    size_t offset;
  };

  /// New costs are 0. Adding a variable or an edge invalidates pointers to all tables.
  int addVariable(int labels) {
    variables.push_back({allocate(labels), labels});
    return variableCount() - 1;
  }
  int addEdge(int u, int v) {
    allEdges.push_back({u, v, allocate(static_cast<size_t>(labelCount(u)) * labelCount(v))});
    return static_cast<int>(allEdges.size()) - 1;
  }

  void reserve(size_t entries) { costs.reserve(entries); }

  int variableCount() const { return static_cast<int>(variables.size()); }
  int labelCount(int variable) const { return variables[variable].labels; }
  llvm::ArrayRef<Edge> edges() const { return allEdges; }
  int64_t entryCount() const { return static_cast<int64_t>(costs.size()); }

  Cost *unary(int variable) { return costs.data() + variables[variable].offset; }
  const Cost *unary(int variable) const { return costs.data() + variables[variable].offset; }
  Cost *table(int edge) { return costs.data() + allEdges[edge].offset; }
  const Cost *table(int edge) const { return costs.data() + allEdges[edge].offset; }

  /// A view of an edge's table, indexed first by the label of one chosen end.
  template <typename Entry>
  struct Side {
    Entry *table;
    int other;
    size_t ownStride, otherStride;

    Entry &at(int own, int others) const {
      return table[(own * ownStride) + (others * otherStride)];
    }
  };
  Side<Cost> side(int edge, int variable) { return sideOf(table(edge), edge, variable); }
  Side<const Cost> side(int edge, int variable) const {
    return sideOf(table(edge), edge, variable);
  }

  void clampTo(Cost ceiling) {
    for (Cost &cost : costs)
      cost = std::min(cost, ceiling);
  }

  Cost evaluate(const Labelling &labels) const {
    Cost total = constant;
    for (int variable = 0; variable < variableCount(); ++variable)
      total = add(total, unary(variable)[labels[variable]]);
    for (const Edge &edge : allEdges) {
      size_t row = static_cast<size_t>(labels[edge.u]) * labelCount(edge.v);
      total = add(total, costs[edge.offset + row + labels[edge.v]]);
    }
    return total;
  }

  Cost constant = 0;

private:
  struct Variable {
    size_t offset;
    int labels;
  };

  size_t allocate(size_t entries) {
    costs.resize(costs.size() + entries);
    return costs.size() - entries;
  }
  template <typename Entry>
  Side<Entry> sideOf(Entry *entries, int edge, int variable) const {
    const Edge &ends = allEdges[edge];
    auto columns = static_cast<size_t>(labelCount(ends.v));
    return variable == ends.u ? Side<Entry>{entries, ends.v, columns, 1}
                              : Side<Entry>{entries, ends.u, 1, columns};
  }

  std::vector<Variable> variables;
  std::vector<Edge> allEdges;
  std::vector<Cost> costs;
};

/// A work limit, in steps of about one table entry each. Unlike a time limit, it is deterministic.
class Budget {
public:
  explicit Budget(int64_t steps) : remaining(steps) {}

  void spend(int64_t steps) { remaining -= steps; }
  int64_t left() const { return std::max<int64_t>(remaining, 0); }
  bool isSpent() const { return remaining <= 0; }
  /// The remaining steps, which are negative once the budget is exceeded.
  int64_t balance() const { return remaining; }

private:
  int64_t remaining;
};

} // namespace tac::solver
