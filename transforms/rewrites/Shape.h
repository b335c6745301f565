// Shapes for rewrites, which track the dimensions that can be resized.
#pragma once

#include "dialect/Resizing.h"

namespace tac {

struct Size {
  /// The size that the file stores.
  int64_t stored = 1;
  /// Whether the dimension is dynamic in the tensor's type.
  bool isDynamic = false;
  /// How it changes when an input is resized. `Restatement::shapeOf` fills this in.
  tfl::SizeSymbol symbol = tfl::kFixedSize;

  /// Whether the size can change. If so, `stored` must not be written into an option or a constant.
  bool canChange() const { return isDynamic || symbol != tfl::kFixedSize; }
  bool operator==(const Size &) const = default;
};
using Shape = llvm::SmallVector<Size, 6>;

inline Size operator*(Size a, Size b) {
  return {a.stored * b.stored, a.isDynamic || b.isDynamic, a.symbol * b.symbol};
}
Size productOf(llvm::ArrayRef<Size> sizes);

/// Whether the tensor has a rank, and from 1 to 2^31 - 1 elements. The others are not rewritten.
bool hasUsableShape(mlir::Value tensor);
/// The tensor must have a usable shape. Its static sizes count as fixed.
Shape shapeOf(mlir::Value tensor);
/// Pads the shape to `rank` with leading dimensions of size 1.
Shape paddedTo(size_t rank, llvm::ArrayRef<Size> shape);

/// Normalizes an axis, counting from the end if it is negative. Returns nullopt if it is out of
/// range.
std::optional<size_t> axisIn(size_t rank, int64_t axis);
/// The same, for a constant tensor that holds one axis.
std::optional<size_t> axisIn(size_t rank, mlir::Value axis);

} // namespace tac
