#pragma once

#include "solver/pairwise/Network.h"

namespace tac::solver {

/// Sequential tree-reweighted message passing (TRW-S), in integers.
///
/// It shifts cost between edges and their ends so that no labelling's total changes and no entry
/// turns negative. The least costs of the variables then add up to an exact lower bound, however
/// the shifts were rounded.
class Dual {
public:
  explicit Dual(const Network &network);

  /// One pass forwards and one backwards.
  void sweep(Budget &budget);
  Cost bound() const { return lowerBound; }
  /// The labelling that the last sweep points to.
  Labelling decode() const;

  /// For each label, the least by which a labelling that has it exceeds the bound.
  std::vector<llvm::SmallVector<Cost, 4>> reducedCosts() const;
  /// A network with the shifted costs, and so the same totals. Entries stop at `kForbidden`.
  Network shifted() const;

private:
  struct End {
    int edge;
    /// Where the cost is recorded that has moved from the edge to this end, and to the other.
    size_t own, other;
  };
  using Ends = llvm::SmallVector<End, 2>;

  void visit(int variable, const Ends &done, const Ends &ahead);
  Cost *belief(int variable) { return &beliefs[starts[variable]]; }
  const Cost *belief(int variable) const { return &beliefs[starts[variable]]; }

  const Network &network;
  /// For each variable, its edges to those before it and to those after it.
  std::vector<Ends> earlier, later;
  std::vector<size_t> starts;
  /// Each variable's costs after the shifts, less their minimum.
  std::vector<Cost> beliefs;
  std::vector<Cost> moved;
  Cost lowerBound;
};

} // namespace tac::solver
