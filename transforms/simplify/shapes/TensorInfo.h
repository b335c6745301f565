// What shape inference knows about a tensor before the model runs.
#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace tac::shapes {

/// Dimensions may be `ShapedType::kDynamic`.
using Shape = llvm::SmallVector<int64_t, 6>;

/// Values are tracked for tensors of up to this many elements, which covers shape arithmetic.
inline constexpr int64_t kMaxTrackedValues = 256;

/// How far the fixed inputs affect a tensor. A tensor is affected at least as much as its operands.
enum class Effect : uint8_t {
  None,
  /// The tensor depends on a fixed input, but all upstream sizes equal the stored ones.
  SameSizes,
  /// An upstream dynamic dimension now differs from its stored size.
  Resized,
  /// An upstream static dimension has changed, so the model's types cannot be trusted.
  Retyped,
};

struct TensorInfo {
  /// Nullopt if the tensor is unranked.
  std::optional<Shape> shape;
  /// The elements in row-major order, with NaN for unknown ones. Empty if all are unknown.
  std::vector<double> values;
  Effect effect = Effect::None;

  bool isStatic() const { return shape && mlir::ShapedType::isStaticShape(*shape); }
  /// Whether the shape is static and small enough for its values to be tracked.
  bool isSmall() const;
  bool hasAllValues() const;
  /// Returns the values as integers, or nullopt unless all are known.
  std::optional<Shape> integers() const;

  /// Returns what the model declares: the tensor's shape, and the values of a small constant.
  static TensorInfo statedFor(mlir::Value tensor);
  /// The lattice join: keeps only the sizes shared with `other`, and drops the values. Returns true
  /// if anything changed.
  bool join(const TensorInfo &other);
};

/// Formats a shape, such as "1x?x3".
std::string describe(const std::optional<Shape> &shape);

} // namespace tac::shapes
