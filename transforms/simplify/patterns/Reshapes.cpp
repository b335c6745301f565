// Removes and merges ops that keep their elements in order, and chains of transposes.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Reduction.h"
#include "transforms/simplify/RegularIndices.h"
#include "transforms/simplify/ScalarFunctions.h"
#include "transforms/simplify/StoredConstants.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tac::simplify {

bool isExactReduction(Operation *op) {
  // The quantized kernels of `mean` and `sum` round differently along different axes.
  return isa<tfl::ReduceMaxOp, tfl::ReduceMinOp, tfl::ReduceAllOp, tfl::ReduceAnyOp>(op) ||
         (isa<tfl::MeanOp, tfl::SumOp, tfl::ReduceProdOp>(op) && isF32(op->getOperand(0)));
}

std::optional<Axes> permutationOf(Operation *op, Graph &graph) {
  auto transpose = dyn_cast_or_null<tfl::TransposeOp>(op);
  if (!transpose || !graph.isPlain(op) ||
      getElementTypeOrSelf(transpose.getInput()) != getElementTypeOrSelf(transpose.getType()))
    return std::nullopt;
  size_t rank = graph.shapeOf(transpose.getInput()).size();
  return rank == graph.shapeOf(transpose).size() ? permutationIn(rank, transpose.getPerm())
                                                 : std::nullopt;
}

static bool allIntegers(Value tensor, function_ref<bool(int64_t)> test) {
  std::optional<Axes> values = tfl::constantIntegers(tensor);
  return values && llvm::all_of(*values, test);
}

/// Whether the op keeps the order of its elements, provided that it keeps their number.
static bool keepsOrderIfCountStays(Operation *op, Value input, Graph &graph) {
  // A sum of one element starts from +0, and so turns -0 into +0.
  if (isa<tfl::SumOp, tfl::MeanOp, tfl::AveragePool2DOp, tfl::ResizeBilinearOp>(op) &&
      graph.zeroSignMatters(op->getResult(0)))
    return false;
  return TypeSwitch<Operation *, bool>(op)
      .Case<tfl::SliceOp, tfl::TileOp, tfl::BroadcastToOp, tfl::PackOp, tfl::UnpackOp, tfl::SplitOp,
            tfl::SplitVOp>([](auto) { return true; })
      .Case([&](tfl::ConcatenationOp) { return fusedBoundsOf(op) == Bounds(); })
      .Case([&](tfl::TransposeOp) {
        std::optional<Axes> permutation = permutationOf(op, graph);
        return permutation && keepsOrder(graph.shapeOf(input), *permutation);
      })
      .Case([](tfl::StridedSliceOp slice) {
        return allIntegers(slice.getStrides(), [](int64_t stride) { return stride > 0; });
      })
      .Case<tfl::PadOp, tfl::PadV2Op, tfl::MirrorPadOp>([](auto pad) {
        return allIntegers(pad.getPadding(), [](int64_t amount) { return amount == 0; });
      })
      .Case<tfl::GatherOp, tfl::GatherNdOp>(
          [&](auto) { return regularIndicesOf(op, graph.shapeOf(input)).has_value(); })
      .Case<tfl::AveragePool2DOp, tfl::MaxPool2DOp>([&](auto pool) {
        return pool.getFilterHeight() == 1 && pool.getFilterWidth() == 1 &&
               fusedBoundsOf(op) == Bounds();
      })
      .Case<tfl::ResizeBilinearOp, tfl::ResizeNearestNeighborOp>([&](auto resize) {
        return areAlwaysEqual(graph.shapeOf(input), graph.shapeOf(resize)) &&
               !(resize.getAlignCorners() && resize.getHalfPixelCenters().value_or(false));
      })
      .Default(isExactReduction);
}

Value reshapedInput(Operation *op, Graph &graph) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0)
    return nullptr;
  Value input = op->getOperand(isa<tfl::SplitOp>(op) ? 1 : 0);
  Value result = op->getResult(0);
  if (getElementTypeOrSelf(input) != getElementTypeOrSelf(result))
    return nullptr;
  bool keeps = isa<tfl::ReshapeOp, tfl::SqueezeOp, tfl::ExpandDimsOp>(op) ||
               (keepsOrderIfCountStays(op, input, graph) && isMovable(input) &&
                areAlwaysEqual(productOf(graph.shapeOf(input)), productOf(graph.shapeOf(result))));
  return keeps ? input : nullptr;
}

Value reshapedFrom(Value tensor, Graph &graph) {
  Operation *op = tensor.getDefiningOp();
  return graph.isPlain(op) ? reshapedInput(op, graph) : nullptr;
}

/// reshape(reshape(x)) -> reshape(x), or x if the shape stays the same. Any op that keeps all
/// elements in order counts as a reshape, and becomes one.
LogicalResult simplifyReshape(Operation *op, Graph &graph) {
  Value input = reshapedInput(op, graph);
  if (!input)
    return failure();
  Value earlier = reshapedFrom(input, graph);
  Shape shape = graph.shapeOf(op->getResult(0));
  for (Value same : {earlier, input})
    if (same && areAlwaysEqual(graph.shapeOf(same), shape) && succeeded(graph.remove(op, same)))
      return success();
  if (!earlier && isa<tfl::ReshapeOp, tfl::SqueezeOp, tfl::ExpandDimsOp>(op))
    return failure();
  if (isa<tfl::ReshapeOp>(op)) {
    graph.setOperand(op, 0, earlier);
    return success();
  }
  if (!canBeStated(shape))
    return failure();
  graph.startAt(op);
  graph.replace(op, graph.reshape(earlier ? earlier : input, shape));
  return success();
}

/// transpose(transpose(x, p), q) -> transpose(x, p[q]), or x if they cancel
LogicalResult mergeTransposes(Operation *op, Graph &graph) {
  Operation *inner = op->getOperand(0).getDefiningOp();
  std::optional<Axes> first = permutationOf(inner, graph);
  std::optional<Axes> second = first ? permutationOf(op, graph) : std::nullopt;
  if (!first || !second)
    return failure();
  Axes both = permuted(*first, *second);
  Value input = inner->getOperand(0);
  if (llvm::is_sorted(both) && succeeded(graph.remove(op, input)))
    return success();
  graph.startAt(op);
  graph.modify(op, [&] { op->setOperands({input, graph.integers(both)}); });
  return success();
}

/// transpose(reshape(transpose(x))) -> transpose(reshape(x)), if the reshape only splits and merges
/// axes that are also neighbours in x
static LogicalResult mergeTransposesAcrossReshape(tfl::TransposeOp op, Graph &graph) {
  Value middle = op.getInput().hasOneUse() ? reshapedFrom(op.getInput(), graph) : nullptr;
  Operation *inner = middle && middle.hasOneUse() ? middle.getDefiningOp() : nullptr;
  std::optional<Axes> first = permutationOf(inner, graph);
  std::optional<Axes> second = first ? permutationOf(op, graph) : std::nullopt;
  if (!first || !second)
    return failure();
  // A run is a sequence of axes that are consecutive both in x and after the first transpose.
  Shape source = graph.shapeOf(inner->getOperand(0));
  Shape runSizes;
  Axes runStarts;
  int64_t previous = 0;
  for (int64_t axis : *first) {
    if (isAlwaysOne(source[axis]))
      continue;
    if (runSizes.empty() || axis < previous ||
        !isAlwaysOne(productOf(ArrayRef(source).slice(previous + 1, axis - previous - 1)))) {
      runSizes.emplace_back();
      runStarts.push_back(axis);
    }
    runSizes.back() = runSizes.back() * source[axis];
    previous = axis;
  }
  Shape shape = graph.shapeOf(op.getInput());
  auto runs = groupAxes(shape, runSizes);
  if (!runs || !canBeStated(shape))
    return failure();
  Axes order(llvm::to_vector(llvm::seq<int64_t>(std::ssize(shape))));
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(runStarts[(*runs)[a]], a) < std::pair(runStarts[(*runs)[b]], b);
  });
  Value reshaped = graph.reshape(inner->getOperand(0), permuted(shape, order));
  Value permutation = graph.integers(permuted(inverseOf(order), *second));
  graph.modify(op, [&] { op->setOperands({reshaped, permutation}); });
  return success();
}

/// reduce(x, axes) -> reduce(x, axes without a batch of 1), since accelerators refuse to reduce the
/// batch
static LogicalResult dropBatchFromReduction(Operation *op, Graph &graph) {
  Shape shape = graph.shapeOf(op->getOperand(0));
  std::optional<Axes> axes = axesIn(shape.size(), op->getOperand(1));
  if (!axes || !isExactReduction(op) || !op->getAttrOfType<BoolAttr>("keep_dims").getValue() ||
      !llvm::is_contained(*axes, 0) || !isAlwaysOne(shape.front()))
    return failure();
  llvm::erase(*axes, 0);
  if (axes->empty())
    return failure();
  graph.setOperand(op, 1, graph.integers(*axes));
  return success();
}

void addReshapePatterns(Patterns &patterns) {
  using namespace tfl;
  patterns.addFor<TransposeOp>(mergeTransposes);
  patterns.addFor<ReshapeOp, SqueezeOp, ExpandDimsOp, TransposeOp, SliceOp, StridedSliceOp, TileOp,
                  BroadcastToOp, PackOp, UnpackOp, SplitOp, SplitVOp, ConcatenationOp, PadOp,
                  PadV2Op, MirrorPadOp, GatherOp, GatherNdOp, AveragePool2DOp, MaxPool2DOp,
                  ResizeBilinearOp, ResizeNearestNeighborOp, MeanOp, SumOp, ReduceProdOp,
                  ReduceMaxOp, ReduceMinOp, ReduceAllOp, ReduceAnyOp>(simplifyReshape);
  patterns.add(mergeTransposesAcrossReshape);
  patterns.addFor<MeanOp, SumOp, ReduceMaxOp, ReduceMinOp>(dropBatchFromReduction);
}

} // namespace tac::simplify
