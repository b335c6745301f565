#pragma once

#include "solver/Problem.h"

namespace tac::solver {

/// A problem with some of its choices left out.
class Subproblem {
public:
  /// None if that leaves out nothing, or all that some node is allowed.
  static std::optional<Subproblem> without(const Problem &whole,
                                           llvm::function_ref<bool(const Choice &)> isLeftOut);

  /// The same choices, as the whole problem numbers them.
  Assignment inWhole(const Assignment &choices) const;

  Problem problem;

private:
  /// By node and choice.
  std::vector<llvm::SmallVector<int, 4>> wholeIndices;
};

} // namespace tac::solver
