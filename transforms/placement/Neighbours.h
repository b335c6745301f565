// Handles rules and costs that depend on an op's neighbours, which rewrites can change.
#pragma once

#include "transforms/placement/Implementations.h"

namespace tac {

/// The value of a `NeighbourFunction` under one combination of the neighbours' rewrites.
struct Case {
  solver::Conditions conditions;
  std::optional<int64_t> value;
};

struct Cases {
  /// The cases are mutually exclusive. In the first, no neighbour is rewritten.
  llvm::SmallVector<Case, 1> list;
  /// Whether the cases cover every combination.
  bool isComplete = true;
};

/// A function of some ops. It must record every neighbour that it inspects in the queries.
using NeighbourFunction = llvm::function_ref<std::optional<int64_t>(llvm::ArrayRef<tfl::Operator>,
                                                                    tfl::NeighbourQueries &)>;

/// Evaluates the function on the ops of `use`, under each combination of rewrites of the neighbours
/// that it inspects. If there are too many, only two are kept: no neighbour is rewritten, or all
/// are rewritten for `device`.
Cases casesOf(const ModelProblem &model, Implementations &implementations, solver::Use use,
              int device, NeighbourFunction function);

} // namespace tac
