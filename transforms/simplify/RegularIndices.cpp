#include "transforms/simplify/RegularIndices.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Indexing.h"

using namespace mlir;

namespace tac {

/// `indices` lists points of `depth` coordinates each. Returns the progressions whose Cartesian
/// product, in row-major order, is that list.
static std::optional<SmallVector<Progression, 2>> progressionsOf(ArrayRef<int64_t> indices,
                                                                 int64_t depth) {
  int64_t points = std::ssize(indices) / depth;
  SmallVector<Progression, 2> axes(depth);
  // The number of consecutive points that share a coordinate on the current axis.
  int64_t period = 1;
  for (int64_t axis = depth - 1; axis >= 0; --axis) {
    auto at = [&](int64_t point) { return indices[(point * depth) + axis]; };
    Progression &own = axes[axis] = {at(0), 1, 1};
    if (period < points && at(period) > own.start)
      own.step = at(period) - own.start;
    while (own.count * period < points && at(own.count * period) > at((own.count - 1) * period))
      ++own.count;
    for (int64_t point = 0; point < points; ++point)
      if (own.start < 0 || (at(point) - own.start) % own.step != 0 ||
          (at(point) - own.start) / own.step != point / period % own.count)
        return std::nullopt;
    period *= own.count;
  }
  return period == points ? std::optional(axes) : std::nullopt;
}

std::optional<RegularIndices> regularIndicesOf(Operation *op, ArrayRef<Size> table) {
  auto gather = dyn_cast<tfl::GatherOp>(op);
  std::optional<Axes> indices = tfl::constantIntegers(op->getOperand(1));
  Axes shape = tfl::storedShape(op->getOperand(1));
  if (!indices || indices->empty() ||
      (gather ? gather.getBatchDims().value_or(0) != 0 : shape.empty()))
    return std::nullopt;
  std::optional<size_t> first = gather ? axisIn(table.size(), gather.getAxisAttr().getInt()) : 0;
  int64_t depth = gather ? 1 : shape.back();
  if (!first || *first + depth > table.size())
    return std::nullopt;
  auto axes = progressionsOf(*indices, depth);
  if (!axes)
    return std::nullopt;
  for (auto [own, size] : llvm::zip(*axes, table.drop_front(*first)))
    if (own.start + (own.step * (own.count - 1)) >= size.stored)
      return std::nullopt;
  return RegularIndices{*first, std::move(*axes)};
}

} // namespace tac
