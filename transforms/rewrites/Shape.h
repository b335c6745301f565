// Shapes as rewrites reckon with them.
#pragma once

#include "dialect/Resizing.h"

namespace tac {

struct Size {
  /// As the file stores it.
  int64_t stored = 1;
  /// Whether the type states it as dynamic.
  bool isDynamic = false;
  /// How it changes when an input is resized. `Restatement::shapeOf` fills this in.
  tfl::SizeSymbol symbol = tfl::kFixedSize;

  /// If so, `stored` must not be written into an option or a constant.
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
/// With sizes of 1 in front.
Shape paddedTo(size_t rank, llvm::ArrayRef<Size> shape);

/// A negative axis counts from the end. None if it is out of range.
std::optional<size_t> axisIn(size_t rank, int64_t axis);
/// The one axis that a constant holds.
std::optional<size_t> axisIn(size_t rank, mlir::Value axis);

} // namespace tac
