#pragma once

#include "solver/Problem.h"

namespace tac::solver {

/// A problem with some of its choices left out.
class Subproblem {
public:
  /// Returns nullopt if no choice is left out, or if some node would lose all its allowed choices.
  static std::optional<Subproblem> without(const Problem &whole,
                                           llvm::function_ref<bool(const Choice &)> isLeftOut);

  /// Maps an assignment of the subproblem to the choice indices of the whole problem.
  Assignment inWhole(const Assignment &choices) const;

  Problem problem;

private:
  /// For each node and choice, the index of that choice in the whole problem.
  std::vector<llvm::SmallVector<int, 4>> wholeIndices;
};

} // namespace tac::solver
