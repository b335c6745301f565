#pragma once

#include "solver/Problem.h"

namespace tac::solver {

/// An assignment that keeps its cost and its breaches up to date as single ops change, in time
/// that does not grow with the problem.
class IncrementalScore {
public:
  IncrementalScore(const Problem &problem, const Order &order, Assignment choices);

  void set(int node, int choice);

  const Assignment &choices() const { return assignment; }
  const Choice &choice(int node) const { return problem.nodes[node].choices[assignment[node]]; }
  int device(int node) const { return choice(node).device; }
  /// A double, since a cost that has stopped at `kMostCost` could not be taken back.
  double cost() const { return total; }
  /// 0 if every constraint is met, and else roughly the number of changes that it would take.
  double breach() const;
  /// Indices into the problem's ties.
  const llvm::SmallVector<int, 0> &tiesOf(int node) const { return ties[node]; }

  /// The nodes that it has a joint with.
  const llvm::SmallVector<int, 0> &partnersOf(int node) const { return partners[node]; }
  /// The nodes of which some choice has a condition on it.
  const llvm::SmallVector<int, 0> &dependentsOf(int node) const { return dependents[node]; }
  /// Whether the present choices of other nodes meet the conditions of this one.
  bool meetsConditions(const Choice &choice) const;
  /// How many terms a change to the node may update.
  int64_t degree(int node) const;

private:
  void count(int node, int sign);
  void countEnd(int node, int sign);
  void countStart(int sequence, int position, int sign);
  void countSmall(int sequence, int first, int last, int sign);
  int deviceBefore(int sequence, int position) const;
  double movesOf(int tensor) const;

  const Problem &problem;
  const Order &order;
  Assignment assignment;
  std::vector<int> positions;
  /// By node: indices of what involves it.
  std::vector<llvm::SmallVector<int, 2>> reads, writes;
  std::vector<llvm::SmallVector<int, 0>> ties, bodies, partners, dependents;
  /// By node: its weights, each with the rewrite that needs it.
  std::vector<llvm::SmallVector<std::pair<int, int>, 0>> weights;

  /// By tensor and site, by weight and device, by sequence and device.
  std::vector<int> readers, holders, partitions;
  std::vector<int64_t> heldBytes;
  double typicalWeight = 1;
  double total = 0;
  int breaches = 0;
};

} // namespace tac::solver
