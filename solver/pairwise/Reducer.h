#pragma once

#include "solver/pairwise/Network.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>

namespace tac::solver {

/// Shrinks a network without changing its optimum, if that is under a cutoff. It drops labels that
/// another always matches, eliminates variables of up to two neighbours, and splits what is left.
class Reducer {
public:
  Reducer(Network network, Cost cutoff, Budget &budget);

  /// Whether it has shown that no labelling is under the cutoff.
  bool isHopeless() const { return hopeless || network.constant >= cutoff; }
  /// What every labelling costs on top of its components.
  Cost constant() const { return network.constant; }

  /// The connected parts that remain, each with its variables in their first order.
  std::vector<Network> components();
  /// A labelling of the whole network, from one for each component.
  Labelling expand(llvm::ArrayRef<Labelling> parts) const;

private:
  struct Variable {
    llvm::SmallVector<int, 4> labels;
    llvm::SmallVector<int, 4> edges;
    bool isEliminated = false;
    bool awaitsPruning = false;
    int touchesToWait = 0;
  };
  /// How to label an eliminated variable, once its neighbours are.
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
  void accumulate(Cost &entry, Cost more) const { entry = std::min(entry + more, cutoff); }

  Network network;
  Cost cutoff;
  Budget &budget;
  bool hopeless = false;
  std::vector<Variable> variables;
  /// For each edge, where its two ends list it.
  std::vector<std::array<int, 2>> slots;
  llvm::DenseMap<std::pair<int, int>, int> hubEdges;
  std::vector<int> leaves, bridges;
  std::deque<int> toPrune;
  std::vector<Step> steps;
  std::vector<std::vector<int>> members;
};

} // namespace tac::solver
