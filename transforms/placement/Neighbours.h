// Rules and costs may look at an op's neighbours, and rewrites change those neighbours.
#pragma once

#include "transforms/placement/Implementations.h"

namespace tac {

/// What a function of some ops gives while other nodes take certain rewrites, or none.
struct Case {
  solver::Conditions conditions;
  std::optional<int64_t> value;
};

struct Cases {
  /// They exclude each other. The first is that in which no neighbour is rewritten.
  llvm::SmallVector<Case, 1> list;
  /// Whether one of them always holds.
  bool isComplete = true;
};

/// It must note in the queries every neighbour that it looks at.
using NeighbourFunction = llvm::function_ref<std::optional<int64_t>(llvm::ArrayRef<tfl::Operator>,
                                                                    tfl::NeighbourQueries &)>;

/// Evaluates the function on the ops of `use`, under each combination of the rewrites of the
/// neighbours that it looks at. If those are too many, it keeps two: none, and all for `device`.
Cases casesOf(const ModelProblem &model, Implementations &implementations, solver::Use use,
              int device, NeighbourFunction function);

} // namespace tac
