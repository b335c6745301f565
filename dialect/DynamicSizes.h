#pragma once

#include "dialect/Bodies.h"

namespace tac::tfl {

/// The results that an op sizes as it runs, from values that depend on its subgraph's input. Any of
/// them may turn out empty. A size that follows from the input's shape alone does not count.
llvm::DenseSet<mlir::Value> tensorsSizedByInput(const Subgraphs &subgraphs);

} // namespace tac::tfl
