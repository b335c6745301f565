// Recognizes a `gather` or `gather_nd` whose constant indices select a box with even steps.
#pragma once

#include "transforms/simplify/Shape.h"

namespace tac {

/// The positions `start`, `start + step` and so on along one axis.
struct Progression {
  int64_t start, step, count;
};

/// The op gives the elements of this box in their order. Other axes are taken whole.
struct RegularIndices {
  size_t firstAxis;
  llvm::SmallVector<Progression, 2> axes;
};

/// `table` is the shape of the op's first operand.
std::optional<RegularIndices> regularIndicesOf(mlir::Operation *op, llvm::ArrayRef<Size> table);

} // namespace tac
