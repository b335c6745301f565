#pragma once

#include "solver/pairwise/Network.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>

namespace tac::solver {

/// Shrinks a network while preserving its optimum, provided that is below a cutoff. It removes
/// dominated labels, eliminates variables with at most two neighbours, and splits the rest into
/// connected components.
class Reducer {
public:
  Reducer(Network network, Cost cutoff, Budget &budget);

  /// Whether the reductions proved that no labelling is below the cutoff.
  bool exceedsCutoff() const { return hopeless || network.constant >= cutoff; }
  /// The constant to add to the costs of the components.
  Cost constant() const { return network.constant; }

  /// Returns the remaining connected components, each with its variables in their original order.
  std::vector<Network> components();
  /// Builds a labelling of the whole network from a labelling of each component.
  Labelling expand(llvm::ArrayRef<Labelling> parts) const;

private:
  struct Variable {
    llvm::SmallVector<int, 4> labels;
    llvm::SmallVector<int, 4> edges;
    bool isEliminated = false;
    bool awaitsPruning = false;
    int touchesToWait = 0;
  };
  /// An eliminated variable and its edges, from which `expand` recovers its label.
  struct Step {
    int variable;
    std::array<int, 2> edges;
  };

  void reduce();
  void link(int edge);
  void unlink(int edge);
  int findEdge(int u, int v);
  void touch(int variable);
  void absorbFixed(int variable);
  void eliminate(int variable);
  void foldInto(int neighbour, int variable, int edge);
  void bridge(int variable, int first, int second);
  void prune(int variable);
  bool dominates(int variable, int better, int worse) const;
  size_t entryCountOf(llvm::ArrayRef<int> group) const;
  void accumulate(Cost &entry, Cost more) const { entry = std::min(entry + more, cutoff); }

  Network network;
  Cost cutoff;
  Budget &budget;
  bool hopeless = false;
  std::vector<Variable> variables;
  /// For each edge, its index in the edge lists of its two variables.
  std::vector<std::array<int, 2>> slots;
  llvm::DenseMap<std::pair<int, int>, int> hubEdges;
  std::vector<int> leaves, bridges;
  std::deque<int> toPrune;
  std::vector<Step> steps;
  std::vector<std::vector<int>> members;
};

} // namespace tac::solver
