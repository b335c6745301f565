#pragma once

#include "solver/pairwise/Network.h"

namespace tac::solver {

/// Sequential tree-reweighted message passing (TRW-S), in integer arithmetic.
///
/// It reparameterizes the network: cost moves between edges and their variables so that no
/// labelling's total changes and no entry becomes negative. The variables' minimum costs then sum
/// to a valid lower bound, however the messages were rounded.
class Dual {
public:
  explicit Dual(const Network &network);

  /// Runs one forward and one backward pass.
  void sweep(Budget &budget);
  Cost bound() const { return lowerBound; }
  /// Labels the variables greedily in order, given the beliefs and the labels already chosen.
  Labelling decode() const;

  /// For each variable and label, returns a lower bound on how far a labelling with that label
  /// exceeds `bound()`. The arrays are valid until the next call.
  std::vector<llvm::ArrayRef<Cost>> reducedCosts();
  /// Returns the reparameterized network, which has the same totals. Entries are clamped to
  /// `kForbidden`.
  Network reparameterized() const;

private:
  struct End {
    Network::Side<const Cost> side;
    int edge, otherLabels;
    /// The offsets in `messages` of the messages to this end and to the other end.
    size_t own, other;
  };

  /// A variable's edges to earlier variables, to later variables, and to both.
  llvm::ArrayRef<End> earlier(int variable) const { return between(2 * variable, 1); }
  llvm::ArrayRef<End> later(int variable) const { return between((2 * variable) + 1, 1); }
  llvm::ArrayRef<End> around(int variable) const { return between(2 * variable, 2); }
  llvm::ArrayRef<End> between(int group, int count) const {
    return {ends.data() + groupStarts[group], ends.data() + groupStarts[group + count]};
  }

  /// For each label at this end, computes the edge's minimum over the other end's labels, after
  /// subtracting the other end's message.
  void rowMinima(const End &end, int labels, Cost *minima) const;
  void visit(int variable, llvm::ArrayRef<End> done, llvm::ArrayRef<End> ahead);
  Cost *belief(int variable) { return &beliefs[starts[variable]]; }
  const Cost *belief(int variable) const { return &beliefs[starts[variable]]; }

  const Network &network;
  std::vector<End> ends;
  std::vector<size_t> groupStarts, starts;
  /// The fraction of its belief that a variable gives each edge ahead, in fixed point to avoid
  /// division.
  std::vector<uint64_t> shares;
  std::vector<Cost> scratch, reduced;
  /// Each variable's reparameterized costs, minus their minimum.
  std::vector<Cost> beliefs;
  /// The messages: for each edge end and label, the net cost moved from the edge to the variable.
  std::vector<Cost> messages;
  Cost lowerBound;
};

} // namespace tac::solver
