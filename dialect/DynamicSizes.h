#pragma once

#include "dialect/Bodies.h"

namespace tac::tfl {

/// Tensors with data-dependent shapes: their sizes depend on the values of their subgraph's inputs,
/// and not only on the inputs' shapes.
struct DataDependentShapes {
  /// The tensors whose sizes an op computes from data. Any of them may turn out empty.
  llvm::DenseSet<mlir::Value> origins;
  /// The `origins`, and all tensors whose sizes depend on theirs.
  llvm::DenseSet<mlir::Value> all;
};
DataDependentShapes runTimeSizesOf(const Subgraphs &subgraphs);

/// Whether the runtime allocates the op's results only as it runs, even with constant indices.
bool isSizedLate(mlir::Operation *op);

/// Whether a built-in kernel may allocate the op's results only as it runs. This errs towards true,
/// and does not trust the types, which old converters leave static.
bool allocatesResultsLate(mlir::Operation *op);

} // namespace tac::tfl
