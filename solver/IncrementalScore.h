#pragma once

#include "solver/concurrent/Timing.h"

namespace tac::solver {

/// An assignment whose cost and constraint violations are updated incrementally, for local search.
/// Changing one op takes time that does not grow with the size of the problem.
class IncrementalScore {
public:
  /// With `concurrency`, it also keeps the `loads`.
  IncrementalScore(const Problem &problem, const Order &order, Assignment choices,
                   const Concurrency *concurrency = nullptr);

  void set(int node, int choice);

  const Assignment &choices() const { return assignment; }
  const Choice &choice(int node) const { return problem.nodes[node].choices[assignment[node]]; }
  int device(int node) const { return choice(node).device; }
  /// The total cost. It is a double because terms cannot be subtracted from a saturated `Cost`.
  double cost() const { return total; }
  /// The busy time of each device and link.
  llvm::ArrayRef<double> loads() const { return busy; }
  /// Returns 0 if every constraint holds, and otherwise roughly the number of changes needed.
  double violation() const;
  /// The node's ties, as indices into `Problem::ties`.
  const llvm::SmallVector<int, 0> &tiesOf(int node) const { return ties[node]; }

  /// The nodes that share a joint with `node`.
  const llvm::SmallVector<int, 0> &partnersOf(int node) const { return partners[node]; }
  /// The nodes that have a choice with a condition on `node`.
  const llvm::SmallVector<int, 0> &dependentsOf(int node) const { return dependents[node]; }
  /// Whether the current choices of the other nodes meet the conditions of `choice`.
  bool meetsConditions(const Choice &choice) const;
  /// How many terms a change to the node may update.
  int64_t degree(int node) const;

private:
  void count(int node, int sign);
  void countOwnTerms(int node, int sign);
  void countLaunch(int sequence, int position, int sign);
  void countSmall(int sequence, int first, int last, int sign);
  int deviceBefore(int sequence, int position) const;
  void countWork(int device, Cost cost, int sign);
  void countMove(const Tensor &tensor, int site, int sign);

  const Problem &problem;
  const Order &order;
  Assignment assignment;
  const Concurrency *concurrency;
  std::vector<double> busy;
  std::vector<int> positions;
  /// For each node, the indices of the tensors, ties, sequences and nodes that involve it.
  std::vector<llvm::SmallVector<int, 2>> reads, writes;
  std::vector<llvm::SmallVector<int, 0>> ties, bodies, partners, dependents;
  /// For each node, its weights, each with the rewrite that needs it.
  std::vector<llvm::SmallVector<std::pair<int, int>, 0>> weights;

  /// Counts of consumers per (tensor, site), of users per (weight, device), and of partitions per
  /// (sequence, device).
  std::vector<int> readers, holders, partitions;
  std::vector<int64_t> heldBytes;
  double typicalWeight = 1;
  double total = 0;
  int breaches = 0;
};

} // namespace tac::solver
