// Infers the shapes and values of one op's results from what is known about its operands.
#pragma once

#include "dialect/ops/Indexing.h"
#include "transforms/simplify/shapes/TensorInfo.h"

namespace tac::shapes {

struct ResultShapes {
  /// One for each result. Empty if they cannot be inferred.
  llvm::SmallVector<Shape, 1> shapes;
  /// Set if the op cannot run on these operands.
  bool isInvalid = false;
};
/// Infers result shapes by the rules in dialect/Results.td.
ResultShapes inferResultShapes(tfl::Operator op, llvm::ArrayRef<TensorInfo> operands);

/// Returns the values of a result of static shape, rounded to its element type. Returns an empty
/// list for a kind of op that cannot be evaluated.
std::vector<double> inferValues(mlir::OpResult tensor, const TensorInfo &result,
                                llvm::ArrayRef<TensorInfo> operands);

/// The same without rounding, for an op that only moves elements. They may stand for anything.
std::vector<double> inferMovedValues(mlir::OpResult tensor, const Shape &shape,
                                     llvm::ArrayRef<TensorInfo> operands);

/// The positions that a slice takes along one axis of its input.
struct SliceRange {
  int64_t start, count, stride;
};
struct StridedSlice {
  /// One for each axis of the input. A count may be dynamic, and its start is then meaningless.
  llvm::SmallVector<SliceRange, 6> ranges;
  Shape shape;
};
/// Resolves the op's indices and masks. Returns nullopt if the input's rank or the number of
/// indices is unknown.
std::optional<StridedSlice> resolveSlice(tfl::StridedSliceOp op,
                                         llvm::ArrayRef<TensorInfo> operands);

} // namespace tac::shapes
