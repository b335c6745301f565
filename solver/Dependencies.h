#pragma once

#include "solver/Problem.h"

namespace tac::solver {

/// The dependency graph: each op's direct predecessors and successors within its sequence.
struct Dependencies {
  using Lists = std::vector<llvm::SmallVector<int, 2>>;

  explicit Dependencies(const Problem &problem)
      : predecessors(problem.nodes.size()), successors(problem.nodes.size()) {
    auto depend = [&](int first, int second) {
      int sequence = problem.nodes[first].sequence;
      if (first != second && sequence != kNone && sequence == problem.nodes[second].sequence) {
        predecessors[second].push_back(first);
        successors[first].push_back(second);
      }
    };
    for (const Tensor &tensor : problem.tensors)
      for (int consumer : tensor.consumers)
        depend(tensor.producer, consumer);
    for (int node = 0; node < problem.nodeCount(); ++node)
      for (int earlier : problem.nodes[node].after)
        depend(earlier, node);
  }

  Lists predecessors, successors;
};

} // namespace tac::solver
