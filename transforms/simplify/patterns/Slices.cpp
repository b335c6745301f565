// Merges chains of slices, pads and concatenations, and removes those that undo each other.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layout.h"
#include "transforms/simplify/ScalarFunctions.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::simplify {

namespace {

constexpr int64_t kToTheEnd = INT32_MAX;

/// The positions from `begin` up to `end` or the axis's size, whichever comes first.
struct Span {
  int64_t begin = 0, end = kToTheEnd, stride = 1;
};
using Box = SmallVector<Span, 6>;

std::optional<Box> boxOf(tfl::SliceOp op, const Shape &input) {
  auto begins = tfl::constantIntegers(op.getBegin());
  auto sizes = tfl::constantIntegers(op.getSize());
  if (!begins || !sizes || !llvm::all_equal({input.size(), begins->size(), sizes->size()}))
    return std::nullopt;
  Box box;
  for (auto [begin, size] : llvm::zip_equal(*begins, *sizes))
    box.push_back({begin, size == -1 ? kToTheEnd : begin + size});
  return box;
}

std::optional<Box> boxOf(tfl::StridedSliceOp op, const Shape &input) {
  auto begins = tfl::constantIntegers(op.getBegin());
  auto ends = tfl::constantIntegers(op.getEnd());
  auto strides = tfl::constantIntegers(op.getStrides());
  if (!begins || !ends || !strides || input.size() > 31 || op.getOffset().value_or(false) ||
      !llvm::all_equal({input.size(), begins->size(), ends->size(), strides->size()}) ||
      (op.getEllipsisMask() | op.getNewAxisMask() | op.getShrinkAxisMask()) != 0)
    return std::nullopt;
  Box box;
  for (auto [axis, size] : llvm::enumerate(input)) {
    auto resolve = [&](int64_t at) {
      return at < 0 && !size.canChange() ? at + size.stored : std::min(at, kToTheEnd);
    };
    box.push_back({(op.getBeginMask() >> axis & 1) != 0 ? 0 : resolve((*begins)[axis]),
                   (op.getEndMask() >> axis & 1) != 0 ? kToTheEnd : resolve((*ends)[axis]),
                   (*strides)[axis]});
  }
  return box;
}

/// Returns the box of a plain slice with positive strides, whose bounds count from the start.
std::optional<Box> boxOf(Operation *op, Graph &graph) {
  if (!isa_and_nonnull<tfl::SliceOp, tfl::StridedSliceOp>(op) || !graph.isPlain(op) ||
      getElementTypeOrSelf(op->getOperand(0)) != getElementTypeOrSelf(op->getResult(0)))
    return std::nullopt;
  Shape input = graph.shapeOf(op->getOperand(0));
  std::optional<Box> box = isa<tfl::SliceOp>(op) ? boxOf(cast<tfl::SliceOp>(op), input)
                                                 : boxOf(cast<tfl::StridedSliceOp>(op), input);
  auto isValid = [](const Span &span) {
    return span.begin >= 0 && span.begin < span.end && span.end <= kToTheEnd && span.stride > 0 &&
           span.stride < kToTheEnd;
  };
  return box && llvm::all_of(*box, isValid) && graph.shapeOf(op->getResult(0)).size() == box->size()
             ? box
             : std::nullopt;
}

/// slice(slice(x)) -> slice(x), if only slices read the inner one
LogicalResult mergeSlices(Operation *op, Graph &graph) {
  Operation *inner = op->getOperand(0).getDefiningOp();
  std::optional<Box> first = boxOf(inner, graph);
  std::optional<Box> second = first ? boxOf(op, graph) : std::nullopt;
  if (!first || !second || !llvm::all_of(inner->getUsers(), [](Operation *user) {
        return isa<tfl::SliceOp, tfl::StridedSliceOp>(user);
      }))
    return failure();
  Axes begins;
  Axes ends;
  Axes strides;
  uint32_t endMask = 0;
  for (auto [axis, a, b] : llvm::enumerate(*first, *second)) {
    begins.push_back(a.begin + (b.begin * a.stride));
    ends.push_back(std::min(a.end, a.begin + (b.end * a.stride)));
    strides.push_back(a.stride * b.stride);
    endMask |= (ends.back() == kToTheEnd ? 1U : 0U) << axis;
  }
  Value input = inner->getOperand(0);
  Shape shape = graph.shapeOf(op->getResult(0));
  // LiteRT resizes the result of a `strided_slice`, but not always that of a `slice`.
  bool staysSlice = isa<tfl::SliceOp>(op) && isa<tfl::SliceOp>(inner) &&
                    !productOf(shape).canChange() && !productOf(graph.shapeOf(input)).isDynamic;
  Value merged = staysSlice
                     ? graph.create<tfl::SliceOp>(shape, input, input, graph.integers(begins),
                                                  graph.shapeOperand(shape))
                     : graph.create<tfl::StridedSliceOp>(
                           shape, input, input, graph.integers(begins), graph.integers(ends),
                           graph.integers(strides), /*begin_mask=*/0, endMask, /*ellipsis_mask=*/0,
                           /*new_axis_mask=*/0, /*shrink_axis_mask=*/0, /*offset=*/nullptr);
  Graph::absorb(merged.getDefiningOp(), inner);
  graph.replace(op, merged);
  return success();
}

/// Returns the axis of a concatenation that only copies.
std::optional<size_t> axisOfCopy(tfl::ConcatenationOp op, Graph &graph) {
  if (!op || fusedBoundsOf(op) != Bounds() || llvm::any_of(op.getValues(), [&](Value part) {
        return getElementTypeOrSelf(part) != getElementTypeOrSelf(op.getType());
      }))
    return std::nullopt;
  return axisIn(graph.shapeOf(op).size(), op.getAxisAttr().getInt());
}

/// slice(concatenation(x, y)) -> x or y, if it takes exactly that part
LogicalResult takePartOfConcatenation(Operation *op, Graph &graph) {
  auto join = graph.producer<tfl::ConcatenationOp>(op->getOperand(0));
  std::optional<size_t> axis = axisOfCopy(join, graph);
  std::optional<Box> box = axis ? boxOf(op, graph) : std::nullopt;
  if (!axis || !box || (*box)[*axis].stride != 1)
    return failure();
  int64_t start = 0;
  for (Value part : join.getValues()) {
    Shape shape = graph.shapeOf(part);
    if (shape.size() != box->size() || shape[*axis].canChange())
      return failure();
    if (start == (*box)[*axis].begin && areAlwaysEqual(shape, graph.shapeOf(op->getResult(0))))
      return graph.remove(op, part);
    start += shape[*axis].stored;
  }
  return failure();
}

/// concatenation(x, concatenation(y, z)) -> concatenation(x, y, z)
LogicalResult mergeConcatenations(tfl::ConcatenationOp op, Graph &graph) {
  // XNNPACK joins no more tensors than this.
  constexpr size_t kMaxOperands = 5;
  std::optional<size_t> axis = axisOfCopy(op, graph);
  for (auto [position, part] : llvm::enumerate(op.getValues())) {
    auto inner = graph.soleProducer<tfl::ConcatenationOp>(part);
    if (!axis || axisOfCopy(inner, graph) != axis || !Graph::mayMerge(op, inner) ||
        op->getNumOperands() + inner->getNumOperands() - 1 > kMaxOperands)
      continue;
    Graph::absorb(op, inner);
    graph.modify(op, [&] { op->setOperands(position, 1, inner.getValues()); });
    return success();
  }
  return failure();
}

/// concatenation(split(x)) -> x, and pack(unpack(x)) -> x
LogicalResult rejoinParts(Operation *op, Graph &graph) {
  Operation *cut = op->getNumOperands() == 0 ? nullptr : op->getOperand(0).getDefiningOp();
  if (!graph.isPlain(cut) || !llvm::equal(cut->getResults(), op->getOperands()) ||
      fusedBoundsOf(op) != Bounds() || !llvm::all_of(cut->getResults(), [&](Value part) {
        return getElementTypeOrSelf(part) == getElementTypeOrSelf(op->getResult(0));
      }))
    return failure();
  size_t rank = graph.shapeOf(op->getResult(0)).size();
  auto attributeOf = [&](Operation *own) {
    return axisIn(rank, own->getAttrOfType<IntegerAttr>("axis").getInt());
  };
  std::optional<size_t> axis;
  if (isa<tfl::PackOp>(op) && isa<tfl::UnpackOp>(cut))
    axis = attributeOf(cut);
  else if (isa<tfl::ConcatenationOp>(op) && isa<tfl::SplitOp, tfl::SplitVOp>(cut))
    axis = axisIn(rank, cut->getOperand(isa<tfl::SplitOp>(cut) ? 0 : 2));
  if (!axis || axis != attributeOf(op))
    return failure();
  return graph.remove(op, cut->getOperand(isa<tfl::SplitOp>(cut) ? 1 : 0));
}

/// pad(pad(x, a), b) -> pad(x, a + b)
LogicalResult mergePads(tfl::PadOp op, Graph &graph) {
  auto inner = graph.soleProducer<tfl::PadOp>(op.getInput());
  if (!inner || inner.getFill() || op.getFill() || !Graph::mayMerge(op, inner) ||
      getElementTypeOrSelf(inner.getInput()) != getElementTypeOrSelf(op.getInput()) ||
      getElementTypeOrSelf(op.getType()) != getElementTypeOrSelf(op.getInput()))
    return failure();
  auto amounts = tfl::constantIntegers(op.getPadding());
  auto more = tfl::constantIntegers(inner.getPadding());
  if (!amounts || !more || amounts->size() != more->size() || amounts->size() % 2 != 0)
    return failure();
  for (auto [amount, other] : llvm::zip_equal(*amounts, *more)) {
    if (amount < 0 || other < 0)
      return failure();
    amount += other;
  }
  Graph::absorb(op, inner);
  Value padding = graph.integers(*amounts, Axes{std::ssize(*amounts) / 2, 2});
  graph.modify(op, [&] { op->setOperands({inner.getInput(), padding}); });
  return success();
}

} // namespace

void addSlicePatterns(Patterns &patterns) {
  patterns.addFor<tfl::SliceOp, tfl::StridedSliceOp>(mergeSlices);
  patterns.addFor<tfl::SliceOp, tfl::StridedSliceOp>(takePartOfConcatenation);
  patterns.addFor<tfl::ConcatenationOp, tfl::PackOp>(rejoinParts);
  patterns.add(mergeConcatenations);
  patterns.add(mergePads);
}

} // namespace tac::simplify
