// Fuses padding and dilation into convolutions and pools.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/Placement.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "transforms/simplify/ScalarFunctions.h"
#include "transforms/simplify/StoredConstants.h"

#include "mlir/IR/TypeUtilities.h"

#include <cfloat>

using namespace mlir;

namespace tac::simplify {

namespace {

/// A window along the height or the width.
struct Window {
  /// From its first element to its last, with dilation.
  int64_t extent;
  int64_t stride;
};
using Windows = std::array<Window, 2>;

std::optional<Windows> windowsOf(Operation *op, Graph &graph) {
  auto option = [&](StringRef name) { return op->getAttrOfType<IntegerAttr>(name).getInt(); };
  if (op->getAttrOfType<StringAttr>("padding") != "VALID" || option("stride_h") < 1 ||
      option("stride_w") < 1)
    return std::nullopt;
  if (isa<tfl::MaxPool2DOp>(op))
    return Windows{{{option("filter_height"), option("stride_h")},
                    {option("filter_width"), option("stride_w")}}};
  Shape filter = graph.shapeOf(op->getOperand(1));
  if (filter.size() != 4 || productOf(filter).canChange())
    return std::nullopt;
  return Windows{
      {{((filter[1].stored - 1) * option("dilation_h_factor")) + 1, option("stride_h")},
       {((filter[2].stored - 1) * option("dilation_w_factor")) + 1, option("stride_w")}}};
}

/// Whether SAME padding gives the same windows as these amounts with VALID.
bool isSamePadding(Size size, Window window, int64_t before, int64_t after) {
  if (window.stride == 1 || window.extent == 1)
    return before + after == window.extent - 1 && before == (before + after) / 2;
  // With a stride, SAME padding depends on the size.
  int64_t count = llvm::divideCeilSigned(size.stored, window.stride);
  int64_t spare = size.stored + before + after - window.extent;
  int64_t needed =
      std::max<int64_t>(((count - 1) * window.stride) + window.extent - size.stored, 0);
  return !size.canChange() && after >= 0 && spare >= 0 && (spare / window.stride) + 1 == count &&
         before == needed / 2;
}

/// Whether the op ignores padding of this value, or adds the same itself.
bool isNeutralFill(Operation *op, double fill, Value input, Graph &graph) {
  if (!isa<tfl::MaxPool2DOp>(op))
    return fill == 0;
  Operation *producer = input.getDefiningOp();
  std::optional<Bounds> bounds;
  if (graph.isPlain(producer)) {
    std::optional<ScalarFunction> function = scalarFunctionOf(producer);
    bounds = function ? function->bounds : fusedBoundsOf(producer);
  }
  double least = bounds.value_or(Bounds()).least;
  return fill <= -FLT_MAX || (isF32(input) ? fill <= least : fill <= 0 && least == 0);
}

/// conv(pad(x), VALID) -> conv(x, SAME), and likewise for max_pool_2d
LogicalResult fusePad(Operation *op, Graph &graph) {
  Operation *pad = op->getOperand(0).getDefiningOp();
  if (!isa_and_nonnull<tfl::PadOp, tfl::PadV2Op>(pad) || !graph.isPlain(pad) ||
      !Graph::mayMerge(op, pad))
    return failure();
  Value input = pad->getOperand(0);
  Shape shape = graph.shapeOf(input);
  std::optional<Axes> amounts = tfl::constantIntegers(pad->getOperand(1));
  std::optional<Windows> windows = windowsOf(op, graph);
  bool hasFill = pad->getNumOperands() > 2 && isa<TensorType>(pad->getOperand(2).getType());
  std::optional<double> fill = hasFill ? uniformValueOf(pad->getOperand(2)) : 0;
  if (!amounts || !windows || !fill || shape.size() != 4 || amounts->size() != 8 ||
      getElementTypeOrSelf(input) != getElementTypeOrSelf(op->getOperand(0)) ||
      !isNeutralFill(op, *fill, input, graph))
    return failure();
  for (auto [axis, size] : llvm::enumerate(shape)) {
    Window window = axis == 1 || axis == 2 ? (*windows)[axis - 1] : Window{1, 1};
    if (!isSamePadding(size, window, (*amounts)[2 * axis], (*amounts)[(2 * axis) + 1]))
      return failure();
  }
  Graph::absorb(op, pad);
  graph.modify(op, [&] {
    op->setOperand(0, input);
    op->setAttr("padding", graph.rewriter().getStringAttr("SAME"));
  });
  return success();
}

/// A convolution between `space_to_batch_nd` and `batch_to_space_nd`.
struct BatchedConvolution {
  tfl::SpaceToBatchNdOp spread;
  Operation *convolution = nullptr;
  /// For a sequence, the axis of size 1 that reshapes add around the convolution.
  std::optional<size_t> addedAxis;
};

/// Returns the axis, 1 or 2, at which `wide` has a size of 1 that `narrow` lacks.
std::optional<size_t> addedAxisOf(Value narrow, Value wide, Graph &graph) {
  for (size_t axis : {1, 2}) {
    Shape shape = graph.shapeOf(narrow);
    if (shape.size() != 3)
      return std::nullopt;
    shape.insert(shape.begin() + axis, Size());
    if (areAlwaysEqual(shape, graph.shapeOf(wide)))
      return axis;
  }
  return std::nullopt;
}

std::optional<BatchedConvolution> convolutionBefore(tfl::BatchToSpaceNdOp op, Graph &graph) {
  bool isSequence = graph.shapeOf(op.getInput()).size() == 3;
  auto skipReshape = [&](Value tensor) -> Value {
    return !tensor.hasOneUse() ? nullptr : isSequence ? reshapedFrom(tensor, graph) : tensor;
  };
  Value result = skipReshape(op.getInput());
  Operation *convolution = result ? graph.soleProducer<tfl::Operator>(result) : nullptr;
  if (!isa_and_nonnull<tfl::Conv2DOp, tfl::DepthwiseConv2DOp>(convolution))
    return std::nullopt;
  Value input =
      isSequence ? reshapedFrom(convolution->getOperand(0), graph) : convolution->getOperand(0);
  BatchedConvolution found{input ? graph.producer<tfl::SpaceToBatchNdOp>(input) : nullptr,
                           convolution};
  if (!found.spread || !isSequence)
    return found.spread ? std::optional(found) : std::nullopt;
  found.addedAxis = addedAxisOf(input, convolution->getOperand(0), graph);
  // The convolution's result has the added axis if its filter is flat along it.
  Shape filter = graph.shapeOf(convolution->getOperand(1));
  Axes sizes = storedSizesOf(graph.shapeOf(result));
  if (!found.addedAxis || filter.size() != 4 || !isAlwaysOne(filter[*found.addedAxis]) ||
      sizes.size() != 4)
    return std::nullopt;
  sizes.erase(sizes.begin() + *found.addedAxis);
  bool dropsThatAxis = sizes == storedSizesOf(graph.shapeOf(op.getInput())) &&
                       (op.getInput().getDefiningOp<tfl::SqueezeOp>() ||
                        addedAxisOf(op.getInput(), result, graph) == found.addedAxis);
  return dropsThatAxis ? std::optional(found) : std::nullopt;
}

/// Pads the height and width of an image.
Value padImage(Value image, ArrayRef<int64_t> amounts, Value like, Graph &graph) {
  Shape shape = graph.shapeOf(image);
  for (size_t axis : {1, 2}) {
    int64_t more = amounts[(2 * axis) - 2] + amounts[(2 * axis) - 1];
    shape[axis].stored += more;
    if (more != 0 && shape[axis].canChange())
      shape[axis].symbol = graph.unknownSize().symbol;
  }
  Axes all = {0, 0, amounts[0], amounts[1], amounts[2], amounts[3], 0, 0};
  return graph.create<tfl::PadOp>(shape, like, image, graph.integers(all, Axes{4, 2}),
                                  /*fill=*/Value());
}

/// batch_to_space_nd(conv(space_to_batch_nd(x))) -> dilated conv(pad(x))
LogicalResult fuseDilation(tfl::BatchToSpaceNdOp op, Graph &graph) {
  std::optional<BatchedConvolution> found = convolutionBefore(op, graph);
  if (!found)
    return failure();
  auto [spread, convolution, addedAxis] = *found;
  std::optional<Axes> block = tfl::constantIntegers(op.getBlockShape());
  std::optional<Axes> crops = tfl::constantIntegers(op.getEdges());
  std::optional<Axes> amounts = tfl::constantIntegers(spread.getEdges());
  std::optional<Windows> windows = windowsOf(convolution, graph);
  size_t axes = addedAxis ? 1 : 2;
  // A hybrid kernel quantizes each item of the batch by itself.
  if (!block || !crops || !amounts || !windows || block->size() != axes ||
      crops->size() != 2 * axes || amounts->size() != 2 * axes ||
      block != tfl::constantIntegers(spread.getBlockShape()) ||
      graph.shapeOf(spread.getInput()).size() != axes + 2 || graph.shapeOf(op).size() != axes + 2 ||
      (*windows)[0].stride != 1 || (*windows)[1].stride != 1 ||
      tfl::isHybrid(cast<tfl::Operator>(convolution)) || !Graph::mayMerge(op, convolution) ||
      getElementTypeOrSelf(spread.getInput()) != getElementTypeOrSelf(spread.getType()) ||
      getElementTypeOrSelf(op.getInput()) != getElementTypeOrSelf(op.getType()))
    return failure();
  for (auto [amount, crop] : llvm::zip_equal(*amounts, *crops)) {
    amount -= crop;
    if (amount < 0 || amount > INT16_MAX)
      return failure();
  }

  Value input = spread.getInput();
  Shape result = graph.shapeOf(op);
  if (addedAxis) {
    block->insert(block->begin() + (*addedAxis - 1), 1);
    amounts->insert(amounts->begin() + (2 * (*addedAxis - 1)), 2, 0);
    result.insert(result.begin() + *addedAxis, Size());
    Shape image = graph.shapeOf(input);
    image.insert(image.begin() + *addedAxis, Size());
    input = graph.create<tfl::ExpandDimsOp>(
        image, input, input, graph.integers(static_cast<int64_t>(*addedAxis), Axes()));
  }
  if (llvm::count(*amounts, 0) != 4)
    input = padImage(input, *amounts, spread, graph);
  Operation *dilated = graph.rewriter().clone(*convolution);
  graph.modify(dilated, [&] {
    dilated->setOperand(0, input);
    for (auto [name, size] :
         llvm::zip(std::array{"dilation_h_factor", "dilation_w_factor"}, *block))
      dilated->setAttr(name, graph.rewriter().getI32IntegerAttr(static_cast<int32_t>(
                                 dilated->getAttrOfType<IntegerAttr>(name).getInt() * size)));
  });
  Graph::absorb(dilated, spread);
  Graph::absorb(dilated, op);
  Value value = dilated->getResult(0);
  graph.makeTemporary(value, result, op);
  if (addedAxis)
    value = graph.create<tfl::SqueezeOp>(
        graph.shapeOf(op), op, value,
        graph.rewriter().getI64ArrayAttr(static_cast<int64_t>(*addedAxis)));
  graph.replace(op, value);
  return success();
}

} // namespace

void addWindowPatterns(Patterns &patterns) {
  patterns.addFor<tfl::Conv2DOp, tfl::DepthwiseConv2DOp, tfl::MaxPool2DOp>(fusePad);
  patterns.add(fuseDilation);
}

} // namespace tac::simplify
