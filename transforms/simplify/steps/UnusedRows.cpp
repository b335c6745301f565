// Moves a slice up through the ops before it, so that they compute only the rows that it keeps.
//
// A transformer that classifies reads one token of its last layer, and a decoder that predicts
// reads the last. The other tokens' queries, feed-forward layers and normalizations are then
// wasted. The walk goes backwards from the slice, and takes each op whose users all need only those
// rows.
#include "transforms/simplify/steps/Steps.h"

#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "transforms/simplify/RegularIndices.h"
#include "transforms/simplify/StoredConstants.h"
#include "transforms/simplify/patterns/Patterns.h"

#include "mlir/IR/TypeUtilities.h"

#include <queue>

using namespace mlir;

namespace tac::simplify {

namespace {

/// The positions from `begin` along one axis of a tensor.
struct Rows {
  size_t axis;
  int64_t begin, count;
};

/// An operand that is needed only at some rows, and the axis along which those lie.
struct Need {
  unsigned position;
  size_t axis;
};
using Needs = SmallVector<Need, 2>;

/// Returns the positions that a slice or gather reads along an axis, if they are consecutive and
/// the op's constants state them.
std::optional<Rows> rowsReadBy(Operation *op, size_t axis, const Shape &input) {
  int64_t size = input[axis].stored;
  if (isa<tfl::GatherOp>(op)) {
    std::optional<RegularIndices> indices = regularIndicesOf(op, input);
    if (!indices || indices->firstAxis != axis || indices->axes.size() != 1 ||
        indices->axes[0].count != 1)
      return std::nullopt;
    return Rows{axis, indices->axes[0].start, 1};
  }
  std::optional<Axes> begins = tfl::constantIntegers(op->getOperand(1));
  std::optional<Axes> ends = tfl::constantIntegers(op->getOperand(2));
  if (!begins || !ends || axis >= std::min(begins->size(), ends->size()))
    return std::nullopt;
  int64_t begin = (*begins)[axis];
  int64_t end = (*ends)[axis];
  auto strided = dyn_cast<tfl::StridedSliceOp>(op);
  if (!strided)
    return Rows{axis, begin, end == -1 ? size - begin : end};
  std::optional<Axes> strides = tfl::constantIntegers(strided.getStrides());
  if (!strides || axis >= strides->size() || (*strides)[axis] != 1 ||
      strided.getOffset().value_or(false) ||
      (strided.getEllipsisMask() | strided.getNewAxisMask()) != 0)
    return std::nullopt;
  auto isSet = [&](uint32_t mask) { return (mask >> axis & 1) != 0; };
  auto fromStart = [&](int64_t at) { return at < 0 ? at + size : at; };
  begin = isSet(strided.getBeginMask()) ? 0 : fromStart(begin);
  end = isSet(strided.getEndMask()) ? size : fromStart(end);
  return Rows{axis, begin, isSet(strided.getShrinkAxisMask()) ? 1 : end - begin};
}

/// Returns the first axis of which the op reads at most half.
std::optional<Rows> fewRowsReadBy(Operation *op, Graph &graph) {
  Shape input = graph.shapeOf(op->getOperand(0));
  for (auto [axis, size] : llvm::enumerate(input))
    if (std::optional<Rows> rows = size.canChange() ? std::nullopt : rowsReadBy(op, axis, input);
        rows && rows->begin >= 0 && rows->count > 0 && rows->count <= size.stored / 2 &&
        rows->begin + rows->count <= size.stored)
      return rows;
  return std::nullopt;
}

/// Makes the slice or gather read an input that starts at its rows.
void readFromStart(Operation *op, Rows rows, Graph &graph) {
  auto set = [&](unsigned position, size_t index, int64_t value) {
    Value old = op->getOperand(position);
    Axes values = tfl::constantIntegers(old).value_or(Axes(index + 1));
    values[index] = value;
    std::vector<double> stored(values.begin(), values.end());
    graph.setOperand(
        op, position,
        createConstant(stored, tfl::storedShape(old), getElementTypeOrSelf(old), graph));
  };
  if (isa<tfl::GatherOp>(op))
    return set(1, 0, 0);
  set(1, rows.axis, 0);
  set(2, rows.axis, rows.count);
}

/// Returns the axis of `input` that a reshape to `result` turns into `axis`.
std::optional<size_t> axisBeforeReshape(ArrayRef<Size> input, ArrayRef<Size> result, size_t axis) {
  for (auto [own, size] : llvm::enumerate(input))
    if (areAlwaysEqual(size, result[axis]) &&
        areAlwaysEqual(productOf(input.drop_front(own)), productOf(result.drop_front(axis))))
      return own;
  return std::nullopt;
}

std::optional<Needs> needsOfElementwise(Operation *op, size_t axis, Graph &graph) {
  Shape result = graph.shapeOf(op->getResult(0));
  Needs needs;
  for (OpOperand &operand : op->getOpOperands()) {
    Shape own = graph.shapeOf(operand.get());
    Size size = paddedTo(result.size(), own)[axis];
    if (isAlwaysOne(size))
      continue;
    if (!areAlwaysEqual(size, result[axis]))
      return std::nullopt;
    needs.push_back({operand.getOperandNumber(), axis + own.size() - result.size()});
  }
  return needs;
}

/// Returns the axis of the first operand that becomes `axis` of the result, if the op computes each
/// position along it from the same position alone.
std::optional<size_t> inputAxisOf(Operation *op, size_t axis, Graph &graph) {
  Shape input = graph.shapeOf(op->getOperand(0));
  Shape result = graph.shapeOf(op->getResult(0));
  bool isLast = axis + 1 == result.size();
  if (std::optional<Axes> permutation = permutationOf(op, graph))
    return (*permutation)[axis];
  if (isa<tfl::ReshapeOp>(op))
    return canBeStated(result) ? axisBeforeReshape(input, result, axis) : std::nullopt;
  if (isa<tfl::SoftmaxOp, tfl::LogSoftmaxOp, tfl::L2NormalizationOp>(op) && !isLast)
    return axis;
  if (isa<tfl::FullyConnectedOp>(op) && !isLast) {
    result.back() = graph.shapeOf(op->getOperand(1)).back();
    return axisBeforeReshape(input, result, axis);
  }
  if (auto product = dyn_cast<tfl::BatchMatMulOp>(op);
      product && axis + 2 == result.size() && input.size() >= 2)
    return input.size() - (product.getAdjX().value_or(false) ? 1 : 2);
  if (std::optional<Axes> reduced =
          isExactReduction(op) ? axesIn(input.size(), op->getOperand(1)) : std::nullopt) {
    bool keepsAxes = input.size() == result.size();
    size_t place = 0;
    for (size_t own = 0; own < input.size(); ++own)
      if (bool isReduced = llvm::is_contained(*reduced, own);
          (keepsAxes || !isReduced) && place++ == axis && !isReduced)
        return own;
  }
  return std::nullopt;
}

/// Returns the operands that shrink if the op computes only some positions along `axis`, or nullopt
/// if it cannot do that.
std::optional<Needs> needsOf(Operation *op, size_t axis, Graph &graph) {
  // Quantized kernels may round an element differently at another position.
  if (op->getNumResults() != 1 || op->getNumOperands() == 0 || !isF32(op->getResult(0)) ||
      tfl::isHybrid(cast<tfl::Operator>(op)))
    return std::nullopt;
  std::optional<Needs> needs;
  if (isElementwise(op, graph))
    needs = needsOfElementwise(op, axis, graph);
  else if (std::optional<size_t> own = inputAxisOf(op, axis, graph))
    needs = Needs{{0, *own}};
  auto canBeCut = [&](Need need) {
    constexpr size_t kHighestRank = 5;
    Value operand = op->getOperand(need.position);
    Shape shape = graph.shapeOf(operand);
    return isMovable(operand) && shape.size() <= kHighestRank &&
           areAlwaysEqual(shape[need.axis], graph.shapeOf(op->getResult(0))[axis]) &&
           (!tfl::isConstant(operand) || tfl::isSource(operand.getDefiningOp()));
  };
  return needs && llvm::all_of(*needs, canBeCut) ? needs : std::nullopt;
}

struct Member {
  Operation *op;
  size_t axis;
  Needs needs;
};

/// Returns the ops that need compute only the rows, with users before producers.
SmallVector<Member> regionBefore(Operation *root, Rows rows, Graph &graph) {
  SmallVector<Member> region;
  DenseMap<OpOperand *, size_t> neededAxes;
  auto isEarlier = [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); };
  std::priority_queue<Operation *, std::vector<Operation *>, decltype(isEarlier)> pending;
  DenseSet<Operation *> seen;
  auto require = [&](OpOperand &operand, size_t axis) {
    neededAxes[&operand] = axis;
    if (auto op = graph.producer<tfl::Operator>(operand.get()); op && seen.insert(op).second)
      pending.push(op);
  };
  require(root->getOpOperand(0), rows.axis);
  while (!pending.empty()) {
    Operation *op = pending.top();
    pending.pop();
    size_t axis = neededAxes.lookup(&*op->use_begin());
    bool isOnlyRows = llvm::all_of(op->getUses(), [&](OpOperand &use) {
      return neededAxes.contains(&use) && neededAxes.at(&use) == axis;
    });
    if (std::optional<Needs> needs = isOnlyRows ? needsOf(op, axis, graph) : std::nullopt) {
      for (Need need : *needs)
        require(op->getOpOperand(need.position), need.axis);
      region.push_back({op, axis, *needs});
    }
  }
  return region;
}

Value takeRows(Value tensor, Rows rows, Graph &graph) {
  Shape shape = graph.shapeOf(tensor);
  Axes begins(shape.size());
  begins[rows.axis] = rows.begin;
  bool isFixed = !productOf(shape).canChange();
  shape[rows.axis] = {rows.count};
  if (isFixed)
    return graph.create<tfl::SliceOp>(shape, tensor, tensor, graph.integers(begins),
                                      graph.shapeOperand(shape));
  // LiteRT resizes the result of a `strided_slice`, but not always that of a `slice`.
  Axes ends(shape.size());
  ends[rows.axis] = rows.begin + rows.count;
  uint32_t others = ((1U << shape.size()) - 1) & ~(1U << rows.axis);
  return graph.create<tfl::StridedSliceOp>(
      shape, tensor, tensor, graph.integers(begins), graph.integers(ends),
      graph.integers(Axes(shape.size(), 1)), /*begin_mask=*/0, /*end_mask=*/others,
      /*ellipsis_mask=*/0, /*new_axis_mask=*/0, /*shrink_axis_mask=*/0, /*offset=*/nullptr);
}

/// slice(f(x)) -> f(slice(x)), if f works row by row and holds a matrix product
void moveUp(Operation *root, Graph &graph) {
  std::optional<Rows> rows = fewRowsReadBy(root, graph);
  if (!rows)
    return;
  SmallVector<Member> region = regionBefore(root, *rows, graph);
  if (llvm::none_of(region, [](const Member &member) {
        return isa<tfl::FullyConnectedOp, tfl::BatchMatMulOp>(member.op);
      }))
    return;

  DenseSet<Value> narrowed;
  for (const Member &member : llvm::reverse(region)) {
    Operation *op = member.op;
    Value result = op->getResult(0);
    Shape shape = graph.shapeOf(result);
    shape[member.axis] = {rows->count};
    graph.startAt(op);
    SmallVector<Value, 3> operands(op->getOperands());
    for (auto [position, axis] : member.needs)
      if (!narrowed.contains(operands[position]))
        operands[position] = takeRows(operands[position], {axis, rows->begin, rows->count}, graph);
    if (isa<tfl::ReshapeOp>(op))
      operands = {operands[0], graph.shapeOperand(shape)};
    graph.modify(op, [&] {
      op->setOperands(operands);
      if (auto reshape = dyn_cast<tfl::ReshapeOp>(op))
        reshape.removeNewShapeAttr();
    });
    graph.makeTemporary(result, shape, result);
    narrowed.insert(result);
  }
  graph.startAt(root);
  readFromStart(root, *rows, graph);
}

} // namespace

void dropUnusedRows(func::FuncOp function, Graph &graph) {
  // Only ops before the current one are added or erased.
  for (Operation &op : function.getOps())
    if (isa<tfl::SliceOp, tfl::StridedSliceOp, tfl::GatherOp>(op) && graph.isPlain(&op))
      moveUp(&op, graph);
}

} // namespace tac::simplify
