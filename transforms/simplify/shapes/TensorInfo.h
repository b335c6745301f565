// What shape inference knows about a tensor before the model runs.
#pragma once

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace tac::shapes {

/// Dimensions may be `ShapedType::kDynamic`.
using Shape = llvm::SmallVector<int64_t, 6>;

/// Values are tracked for tensors of up to this many elements, which covers shape arithmetic.
inline constexpr int64_t kMostTrackedValues = 256;

/// How far the fixed inputs affect a tensor. A tensor is affected at least as much as its operands.
enum class Effect : uint8_t {
  None,
  /// It depends on a fixed input, and all sizes on the way are the stored ones.
  SameSizes,
  /// Some dynamic dimension on the way now differs from its stored size.
  Resized,
  /// Some static dimension on the way has changed, so the model's types cannot be trusted.
  Retyped,
};

struct TensorInfo {
  /// None if even the rank is unknown.
  std::optional<Shape> shape;
  /// In row-major order, with NaN for each that is unknown. Empty if none is known.
  std::vector<double> values;
  Effect effect = Effect::None;

  bool isStatic() const { return shape && mlir::ShapedType::isStaticShape(*shape); }
  /// Whether the shape is static and small enough for its values to be tracked.
  bool isSmall() const;
  bool hasAllValues() const;
  /// None unless all values are known.
  std::optional<Shape> integers() const;

  /// What the model states: the tensor's type, and the values of a small constant.
  static TensorInfo statedFor(mlir::Value tensor);
  /// Keeps only the sizes that `other` shares, and no values. True if anything changed.
  bool join(const TensorInfo &other);
};

/// Such as "1x?x3".
std::string describe(const std::optional<Shape> &shape);

} // namespace tac::shapes
