// Shapes that track which dimensions can be resized, for simplification and for rewrites.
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

/// Whether the sizes are equal however the inputs are resized.
inline bool areAlwaysEqual(Size a, Size b) { return a.stored == b.stored && a.symbol == b.symbol; }
bool areAlwaysEqual(llvm::ArrayRef<Size> a, llvm::ArrayRef<Size> b);
inline bool isAlwaysOne(Size size) { return size == Size(); }
/// Whether a constant operand of `reshape` can state the shape, with -1 for one size.
bool canBeStated(llvm::ArrayRef<Size> shape);
/// The shape of an elementwise op's result.
Shape broadcastOf(llvm::ArrayRef<Shape> shapes);
/// Splits the axes into consecutive groups whose sizes multiply to `totals`, and returns the group
/// of each axis. Returns nullopt if there is no such split.
std::optional<llvm::SmallVector<size_t, 6>> groupAxes(llvm::ArrayRef<Size> shape,
                                                      llvm::ArrayRef<Size> totals);

/// Whether all the data movement kernels support this tensor's element type.
bool isMovable(mlir::Value tensor);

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

using Axes = llvm::SmallVector<int64_t, 6>;
/// Returns the normalized axes in a constant tensor, or nullopt unless all are in range.
std::optional<Axes> axesIn(size_t rank, mlir::Value axes);
/// The same, if they are a permutation of all axes.
std::optional<Axes> permutationIn(size_t rank, mlir::Value axes);

} // namespace tac
