// Ops that select boxes of a tensor, as one slice for each result.
#include "transforms/rewrites/BuiltIns.h"

#include "dialect/Constants.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::rewrites {

namespace {

/// What is taken of one axis.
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

/// Consecutive parts of one axis. A length of -1 stands for the rest.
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

Boxes ofSlice(tfl::Operator op, Restatement &out) {
  Box box = wholeBox(op->getOperand(0), out);
  auto begins = tfl::constantIntegers(op->getOperand(1));
  auto sizes = tfl::constantIntegers(op->getOperand(2));
  Shape result = out.shapeOf(op->getResult(0));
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

Boxes ofStridedSlice(tfl::Operator op, Restatement &out) {
  auto mask = [&](StringRef name) { return op->getAttrOfType<IntegerAttr>(name).getInt(); };
  Box box = wholeBox(op->getOperand(0), out);
  auto begins = tfl::constantIntegers(op->getOperand(1));
  auto ends = tfl::constantIntegers(op->getOperand(2));
  auto strides = tfl::constantIntegers(op->getOperand(3));
  auto isOffset = op->getAttrOfType<BoolAttr>("offset");
  if (!begins || !ends || !strides || begins->size() != box.size() || ends->size() != box.size() ||
      llvm::count(*strides, 1) != std::ssize(box) || mask("ellipsis_mask") != 0 ||
      mask("new_axis_mask") != 0 || (isOffset && isOffset.getValue()) || box.size() > 31)
    return std::nullopt;
  for (auto [axis, span] : llvm::enumerate(box)) {
    auto isSet = [&](StringRef name) { return (mask(name) >> axis & 1) != 0; };
    int64_t length = span.whole.stored;
    auto within = [&](int64_t at) {
      return std::clamp<int64_t>(at < 0 ? at + length : at, 0, length);
    };
    bool isFromStart = isSet("begin_mask") || (*begins)[axis] == 0;
    if (isFromStart && isSet("end_mask") && !isSet("shrink_axis_mask"))
      continue;
    // Clamping and counting from the end would depend on the size that the axis is given.
    bool takesOne = isSet("shrink_axis_mask")
                        ? isFromStart || (*begins)[axis] == within((*begins)[axis])
                        : isFromStart && (*ends)[axis] == 1;
    if (span.whole.canChange() && !takesOne)
      return relyOnSize(out);
    span.begin = isFromStart ? 0 : within((*begins)[axis]);
    int64_t end = isSet("end_mask") ? length : within((*ends)[axis]);
    span.taken = {isSet("shrink_axis_mask") ? 1 : end - span.begin};
  }
  return {{box}};
}

Boxes boxesOf(tfl::Operator op, Value input, Restatement &out) {
  StringRef kind = op.getBuiltinName();
  if (kind == "slice")
    return ofSlice(op, out);
  if (kind == "strided_slice")
    return ofStridedSlice(op, out);
  Shape shape = out.shapeOf(input);
  if (kind == "split_v") {
    auto lengths = tfl::constantIntegers(op->getOperand(1));
    return lengths ? partsOf(input, axisIn(shape.size(), op->getOperand(2)), *lengths, out)
                   : Boxes();
  }
  std::optional<size_t> axis =
      kind == "split" ? axisIn(shape.size(), op->getOperand(0))
                      : axisIn(shape.size(), op->getAttrOfType<IntegerAttr>("axis").getInt());
  int64_t count = op->getNumResults();
  if (!axis || count == 0)
    return std::nullopt;
  return partsOf(input, axis, SmallVector<int64_t>(count, shape[*axis].stored / count), out);
}

/// An axis that is taken whole joins the one before it, and so does any axis after one of size 1.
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
  return out.add("slice", {whole, beginsOf(box, out), out.integers(sizes)}, {}, takenBy(box),
                 getElementTypeOrSelf(whole));
}

Value addStridedSlice(Value whole, const Box &box, Restatement &out) {
  SmallVector<int64_t> ends;
  int64_t dynamicEnds = 0;
  for (auto [axis, span] : llvm::enumerate(box)) {
    ends.push_back(span.begin + span.taken.stored);
    dynamicEnds |= static_cast<int64_t>(span.taken.canChange()) << axis;
  }
  SmallVector<NamedAttribute> masks = {out.option("end_mask", dynamicEnds)};
  for (StringRef key : {"begin_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"})
    masks.push_back(out.option(key, 0));
  return out.add("strided_slice",
                 {whole, beginsOf(box, out), out.integers(ends),
                  out.integers(SmallVector<int64_t>(box.size(), 1))},
                 masks, takenBy(box), getElementTypeOrSelf(whole));
}

/// LiteRT's `slice` does not resize a result of static type, and sizes any other result only as it
/// runs if the input is dynamic. A `strided_slice` has neither fault.
bool needsStridedSlice(tfl::Operator op, Value input, const Box &box) {
  bool isInputDynamic = productOf(shapeOf(input)).isDynamic;
  if (op.getBuiltinName() == "slice" &&
      (isInputDynamic || !productOf(shapeOf(op->getResult(0))).isDynamic))
    return false;
  return isInputDynamic || llvm::any_of(takenBy(box), std::mem_fn(&Size::canChange));
}

} // namespace

LogicalResult toSlicesOfRank(size_t leastRank, tfl::Operator op, Restatement &out) {
  Value input = op->getOperand(op.getBuiltinName() == "split" ? 1 : 0);
  Boxes boxes = boxesOf(op, input, out);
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
    if (isStrided && op.getBuiltinName() == "strided_slice" && !isCollapsed &&
        box.size() == out.shapeOf(result).size())
      return out.decline(kReliesOnSize.str());
    out.replace(result, isStrided ? addStridedSlice(whole, box, out) : addSlice(whole, box, out));
  }
  return success();
}

LogicalResult toSlices(tfl::Operator op, Restatement &out) { return toSlicesOfRank(0, op, out); }

} // namespace tac::rewrites
