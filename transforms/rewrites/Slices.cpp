// Rewrites ops that select rectangular regions (boxes) of a tensor into one slice for each result.
#include "transforms/rewrites/Patterns.h"

#include "dialect/Constants.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::rewrites {

namespace {

/// The range that a result takes along one axis. A `Box` has one for each axis.
struct Span {
  Size whole;
  int64_t begin = 0;
  Size taken = whole;

  bool isWhole() const { return begin == 0 && taken == whole; }
};
using Box = SmallVector<Span, 6>;
using Boxes = std::optional<SmallVector<Box, 1>>;

Box wholeBox(Value tensor, Restatement &out) {
  return llvm::map_to_vector<6>(out.shapeOf(tensor), [](Size size) { return Span{size}; });
}

Boxes relyOnSize(Restatement &out) {
  (void)out.decline(kReliesOnSize.str());
  return std::nullopt;
}

/// Returns the boxes for consecutive parts of one axis. A length of -1 means the remainder.
Boxes partsOf(Value input, std::optional<size_t> axis, ArrayRef<int64_t> lengths,
              Restatement &out) {
  Box box = wholeBox(input, out);
  if (!axis)
    return std::nullopt;
  if (lengths.size() == 1)
    return {{box}};
  if (box[*axis].whole.canChange())
    return relyOnSize(out);
  Span &span = box[*axis];
  int64_t rest = span.whole.stored - llvm::sum_of(lengths) - 1;
  SmallVector<Box, 1> boxes;
  for (int64_t length : lengths) {
    span.taken = {length == -1 ? rest : length};
    boxes.push_back(box);
    span.begin += span.taken.stored;
  }
  return span.begin == span.whole.stored ? Boxes(boxes) : std::nullopt;
}

Boxes boxesOf(tfl::SliceOp op, Restatement &out) {
  Box box = wholeBox(op.getInput(), out);
  auto begins = tfl::constantIntegers(op.getBegin());
  auto sizes = tfl::constantIntegers(op.getSize());
  Shape result = out.shapeOf(op);
  if (!begins || !sizes ||
      !llvm::all_equal({box.size(), begins->size(), sizes->size(), result.size()}))
    return std::nullopt;
  for (auto [span, begin, size, given] : llvm::zip_equal(box, *begins, *sizes, result)) {
    span.begin = begin;
    span.taken = size == -1 ? Size{span.whole.stored - begin, span.whole.isDynamic, given.symbol}
                            : Size{size};
  }
  return {{box}};
}

Boxes boxesOf(tfl::StridedSliceOp op, Restatement &out) {
  Box box = wholeBox(op.getInput(), out);
  auto begins = tfl::constantIntegers(op.getBegin());
  auto ends = tfl::constantIntegers(op.getEnd());
  auto strides = tfl::constantIntegers(op.getStrides());
  if (!begins || !ends || !strides || begins->size() != box.size() || ends->size() != box.size() ||
      llvm::count(*strides, 1) != std::ssize(box) || op.getEllipsisMask() != 0 ||
      op.getNewAxisMask() != 0 || op.getOffset().value_or(false) || box.size() > 31)
    return std::nullopt;
  for (auto [axis, span] : llvm::enumerate(box)) {
    auto isSet = [&](uint32_t mask) { return (mask >> axis & 1) != 0; };
    int64_t length = span.whole.stored;
    auto within = [&](int64_t at) {
      return std::clamp<int64_t>(at < 0 ? at + length : at, 0, length);
    };
    bool isFromStart = isSet(op.getBeginMask()) || (*begins)[axis] == 0;
    if (isFromStart && isSet(op.getEndMask()) && !isSet(op.getShrinkAxisMask()))
      continue;
    // On a resizable axis, clamping and negative indices would depend on the actual size.
    bool takesOne = isSet(op.getShrinkAxisMask())
                        ? isFromStart || (*begins)[axis] == within((*begins)[axis])
                        : isFromStart && (*ends)[axis] == 1;
    if (span.whole.canChange() && !takesOne)
      return relyOnSize(out);
    span.begin = isFromStart ? 0 : within((*begins)[axis]);
    int64_t end = isSet(op.getEndMask()) ? length : within((*ends)[axis]);
    span.taken = {isSet(op.getShrinkAxisMask()) ? 1 : end - span.begin};
  }
  return {{box}};
}

Boxes equalPartsOf(Value input, std::optional<size_t> axis, int64_t count, Restatement &out) {
  if (!axis || count == 0)
    return std::nullopt;
  return partsOf(input, axis, SmallVector<int64_t>(count, out.shapeOf(input)[*axis].stored / count),
                 out);
}

/// Lowers the box's rank. An axis is merged into the previous one if it is taken whole, or if the
/// previous one has size 1.
Box merged(const Box &box) {
  Box result = {Span{}};
  for (const Span &span : box) {
    Span &last = result.back();
    if (last.isWhole() && last.whole == Size())
      last = span;
    else if (span.isWhole() && (last.isWhole() || !span.whole.canChange()))
      last = {last.whole * span.whole, last.begin * span.whole.stored, last.taken * span.whole};
    else
      result.push_back(span);
  }
  return result;
}

Shape takenBy(const Box &box) {
  return llvm::map_to_vector<6>(box, [](const Span &span) { return span.taken; });
}

Value beginsOf(const Box &box, Restatement &out) {
  return out.integers(llvm::map_to_vector(box, [](const Span &span) { return span.begin; }));
}

Value addSlice(Value whole, const Box &box, Restatement &out) {
  auto sizes =
      llvm::map_to_vector(takenBy(box), [](Size s) { return s.canChange() ? -1 : s.stored; });
  return out.create<tfl::SliceOp>(takenBy(box), getElementTypeOrSelf(whole), whole,
                                  beginsOf(box, out), out.integers(sizes));
}

Value addStridedSlice(Value whole, const Box &box, Restatement &out) {
  SmallVector<int64_t> ends;
  int64_t dynamicEnds = 0;
  for (auto [axis, span] : llvm::enumerate(box)) {
    ends.push_back(span.begin + span.taken.stored);
    dynamicEnds |= static_cast<int64_t>(span.taken.canChange()) << axis;
  }
  return out.create<tfl::StridedSliceOp>(
      takenBy(box), getElementTypeOrSelf(whole), whole, beginsOf(box, out), out.integers(ends),
      out.integers(SmallVector<int64_t>(box.size(), 1)), /*begin_mask=*/0, /*end_mask=*/dynamicEnds,
      /*ellipsis_mask=*/0, /*new_axis_mask=*/0, /*shrink_axis_mask=*/0, /*offset=*/nullptr);
}

/// LiteRT's `slice` does not resize a result of static type, and sizes any other result only as it
/// runs if the input is dynamic. A `strided_slice` has neither fault.
bool needsStridedSlice(Operation *op, Value input, const Box &box) {
  bool isInputDynamic = productOf(shapeOf(input)).isDynamic;
  if (isa<tfl::SliceOp>(op) && (isInputDynamic || !productOf(shapeOf(op->getResult(0))).isDynamic))
    return false;
  return isInputDynamic || llvm::any_of(takenBy(box), std::mem_fn(&Size::canChange));
}

/// Replaces each result of the op by a slice of its box, at a rank from `leastRank` to 4.
LogicalResult replaceBySlices(Operation *op, Value input, Boxes boxes, Restatement &out,
                              size_t leastRank = 0) {
  if (!boxes || boxes->size() != op->getNumResults() || !isMovable(input))
    return failure();
  for (auto [result, box] : llvm::zip_equal(op->getResults(), *boxes)) {
    size_t rank = box.size() > kCommonRank ? kCommonRank : std::max<size_t>(box.size(), leastRank);
    bool isCollapsed = box.size() > kCommonRank;
    if (isCollapsed)
      box = merged(box);
    if (box.size() > rank || rank == 0 ||
        getElementTypeOrSelf(result) != getElementTypeOrSelf(input))
      return failure();
    box.insert(box.begin(), rank - box.size(), Span{});
    if (llvm::any_of(box, [](const Span &span) {
          return span.begin < 0 || span.taken.stored < 1 ||
                 span.begin + span.taken.stored > span.whole.stored;
        }))
      return failure();
    Value whole =
        out.inShape(input, llvm::map_to_vector<6>(box, [](const Span &s) { return s.whole; }));
    bool isStrided = needsStridedSlice(op, input, box);
    if (isStrided && isa<tfl::StridedSliceOp>(op) && !isCollapsed &&
        box.size() == out.shapeOf(result).size())
      return out.decline(kReliesOnSize.str());
    out.replace(result, isStrided ? addStridedSlice(whole, box, out) : addSlice(whole, box, out));
  }
  return success();
}

/// slice(x) -> reshape(slice(reshape(x))), from below rank 4 to rank 4
LogicalResult sliceToRank4(tfl::SliceOp op, Restatement &out) {
  if (out.shapeOf(op).size() >= kCommonRank)
    return failure();
  return replaceBySlices(op, op.getInput(), boxesOf(op, out), out, kCommonRank);
}

} // namespace

/// slice(x) -> reshape(slice(reshape(x))), at rank 4 or below
LogicalResult collapseSlice(tfl::SliceOp op, Restatement &out) {
  return replaceBySlices(op, op.getInput(), boxesOf(op, out), out);
}

/// strided_slice(x) with strides of 1 -> reshape(slice(x))
LogicalResult stridedSliceToSlice(tfl::StridedSliceOp op, Restatement &out) {
  return replaceBySlices(op, op.getInput(), boxesOf(op, out), out);
}

/// split(x) -> slice(x) for each result
LogicalResult splitToSlices(tfl::SplitOp op, Restatement &out) {
  Value input = op.getInput();
  std::optional<size_t> axis = axisIn(out.shapeOf(input).size(), op.getAxis());
  return replaceBySlices(op, input, equalPartsOf(input, axis, op.getNumResults(), out), out);
}

/// split_v(x, sizes) -> slice(x) for each result
LogicalResult splitVToSlices(tfl::SplitVOp op, Restatement &out) {
  Value input = op.getInput();
  std::optional<size_t> axis = axisIn(out.shapeOf(input).size(), op.getAxis());
  auto lengths = tfl::constantIntegers(op.getSizeSplits());
  return lengths ? replaceBySlices(op, input, partsOf(input, axis, *lengths, out), out) : failure();
}

/// unpack(x) -> reshape(slice(x)) for each result
LogicalResult unpackToSlices(tfl::UnpackOp op, Restatement &out) {
  Value input = op.getInput();
  std::optional<size_t> axis = axisIn(out.shapeOf(input).size(), op.getAxisAttr().getInt());
  return replaceBySlices(op, input, equalPartsOf(input, axis, op.getNumResults(), out), out);
}

// unpack_to_slices: The axis must have a fixed size.
// split_to_slices: For `split_v` too. The axis must have a fixed size. Where other sizes can change
// it uses `strided_slice`, since LiteRT does not resize the result of a `slice`.
// strided_slice_to_slice: There must be no ellipsis or new axis. If the result's sizes can change,
// it only moves the dropping of axes into a `reshape`.
std::vector<Rewrite> sliceRewrites() {
  return {
      rewriteOf("unpack_to_slices", unpackToSlices),
      rewriteOf("split_to_slices", splitToSlices, splitVToSlices),
      rewriteOf("strided_slice_to_slice", stridedSliceToSlice),
      rewriteOf("slice_to_rank_4", sliceToRank4),
  };
}

} // namespace tac::rewrites
