#include "transforms/simplify/shapes/TensorInfo.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;

namespace tac::shapes {

bool TensorInfo::isSmall() const {
  if (!isStatic())
    return false;
  double count = 1;
  for (int64_t size : *shape)
    count *= static_cast<double>(size);
  return count >= 1 && count <= kMaxTrackedValues;
}

bool TensorInfo::hasAllValues() const {
  if (isStatic() && llvm::is_contained(*shape, 0))
    return true;
  return !values.empty() && llvm::none_of(values, [](double value) { return std::isnan(value); });
}

std::optional<Shape> TensorInfo::integers() const {
  // The limit keeps sums of positions from overflowing.
  constexpr double kLargest = 1e15;
  if (!hasAllValues())
    return std::nullopt;
  return llvm::map_to_vector<6>(values, [&](double value) {
    return static_cast<int64_t>(std::clamp(value, -kLargest, kLargest));
  });
}

TensorInfo TensorInfo::statedFor(Value tensor) {
  TensorInfo info;
  if (!isa<TensorType>(tensor.getType()))
    return info;
  if (!tfl::isConstant(tensor)) {
    if (auto type = dyn_cast<RankedTensorType>(tensor.getType()))
      info.shape = Shape(type.getShape());
    return info;
  }
  tfl::TensorFacts source = tfl::describeTensor(tfl::constantSource(tensor)->getResult(0));
  auto type = dyn_cast<RankedTensorType>(source.type.getValue());
  if (source.shape)
    info.shape = Shape(source.shape.asArrayRef());
  else if (type)
    info.shape = Shape(type.getShape());
  if (info.shape && llvm::any_of(*info.shape, [](int64_t size) { return size < 0; }))
    info.shape = Shape(info.shape->size(), ShapedType::kDynamic);
  if (info.isSmall() && !tfl::isQuantized(tensor))
    if (auto numbers = tfl::storedNumbers(tensor, kMaxTrackedValues);
        numbers && std::ssize(*numbers) == llvm::product_of(*info.shape))
      info.values = std::move(*numbers);
  return info;
}

bool TensorInfo::join(const TensorInfo &other) {
  TensorInfo before = *this;
  effect = std::max(effect, other.effect);
  values.clear();
  if (!shape || !other.shape || shape->size() != other.shape->size())
    shape.reset();
  else
    for (auto [size, otherSize] : llvm::zip_equal(*shape, *other.shape))
      if (size != otherSize)
        size = ShapedType::kDynamic;
  return effect != before.effect || shape != before.shape || !before.values.empty();
}

std::string describe(const std::optional<Shape> &shape) {
  if (!shape || shape->empty())
    return shape ? "a scalar" : "an unknown shape";
  return llvm::join(llvm::map_range(*shape,
                                    [](int64_t size) {
                                      return ShapedType::isDynamic(size) ? "?"
                                                                         : std::to_string(size);
                                    }),
                    "x");
}

} // namespace tac::shapes
