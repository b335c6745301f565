// Rewrites of gathers whose indices are constant and regular.
#include "transforms/rewrites/Patterns.h"

#include "transforms/simplify/RegularIndices.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::rewrites {

/// gather(x, evenly spaced indices) -> reshape(strided_slice(x)), and likewise for `gather_nd`
template <typename Op>
static LogicalResult gatherToSlice(Op op, Restatement &out) {
  constexpr size_t kHighestRank = 5;
  Value table = op.getParams();
  Shape whole = out.shapeOf(table);
  std::optional<RegularIndices> regular = regularIndicesOf(op, whole);
  if (!regular)
    return out.decline("its indices are not constant and evenly spaced");
  if (whole.size() > kHighestRank || !isMovable(table) ||
      getElementTypeOrSelf(table) != getElementTypeOrSelf(op.getType()))
    return failure();
  Shape taken = whole;
  Axes begins(whole.size(), 0);
  Axes ends = llvm::map_to_vector<6>(whole, [](Size size) { return size.stored; });
  Axes strides(whole.size(), 1);
  for (auto [offset, own] : llvm::enumerate(regular->axes)) {
    size_t axis = regular->firstAxis + offset;
    taken[axis] = {own.count};
    begins[axis] = own.start;
    ends[axis] = own.start + ((own.count - 1) * own.step) + 1;
    strides[axis] = own.step;
  }
  if (taken == whole) {
    out.replace(op, out.reshape(table, out.shapeOf(op)));
    return success();
  }
  uint32_t endMask = 0;
  for (auto [axis, size] : llvm::enumerate(taken))
    endMask |= (size.canChange() ? 1U : 0U) << axis;
  // If no reshape can state the result's shape, the slice itself drops the axis of a scalar index.
  bool shrinks = !canBeStated(taken) && regular->axes.size() == 1 &&
                 out.shapeOf(op).size() + 1 == taken.size();
  if (shrinks)
    taken.erase(taken.begin() + regular->firstAxis);
  out.replace(op, out.create<tfl::StridedSliceOp>(
                      taken, getElementTypeOrSelf(table), table, out.integers(begins),
                      out.integers(ends), out.integers(strides), /*begin_mask=*/0, endMask,
                      /*ellipsis_mask=*/0, /*new_axis_mask=*/0,
                      /*shrink_axis_mask=*/shrinks ? 1U << regular->firstAxis : 0,
                      /*offset=*/nullptr));
  return success();
}

std::vector<Rewrite> gatherRewrites() {
  return {
      rewriteOf("gather_to_slice", gatherToSlice<tfl::GatherOp>, gatherToSlice<tfl::GatherNdOp>)};
}

} // namespace tac::rewrites
