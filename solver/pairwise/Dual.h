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

  /// For each label, the least by which a labelling that has it exceeds the bound. They are valid
  /// until the next call.
  std::vector<llvm::ArrayRef<Cost>> reducedCosts();
  /// A network with the shifted costs, and so the same totals. Entries stop at `kForbidden`.
  Network shifted() const;

private:
  struct End {
    Network::Side<const Cost> side;
    int edge, otherLabels;
    /// Where the cost is recorded that has moved from the edge to this end, and to the other.
    size_t own, other;
  };

  /// A variable's edges to those before it, to those after it, and both.
  llvm::ArrayRef<End> earlier(int variable) const { return between(2 * variable, 1); }
  llvm::ArrayRef<End> later(int variable) const { return between((2 * variable) + 1, 1); }
  llvm::ArrayRef<End> around(int variable) const { return between(2 * variable, 2); }
  llvm::ArrayRef<End> between(int group, int count) const {
    return {ends.data() + groupStarts[group], ends.data() + groupStarts[group + count]};
  }

  /// For each of its own labels, the least that the edge holds before this end's share is taken.
  void rowMinima(const End &end, int labels, Cost *minima) const;
  void visit(int variable, llvm::ArrayRef<End> done, llvm::ArrayRef<End> ahead);
  Cost *belief(int variable) { return &beliefs[starts[variable]]; }
  const Cost *belief(int variable) const { return &beliefs[starts[variable]]; }

  const Network &network;
  std::vector<End> ends;
  std::vector<size_t> groupStarts, starts;
  /// The part of its costs that a variable gives each edge ahead, in fixed point: dividing is slow.
  std::vector<uint64_t> shares;
  std::vector<Cost> scratch, reduced;
  /// Each variable's costs after the shifts, less their minimum.
  std::vector<Cost> beliefs;
  std::vector<Cost> moved;
  Cost lowerBound;
};

} // namespace tac::solver
