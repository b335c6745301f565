// Rewrites of mean.
#include "transforms/rewrites/Patterns.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/ops/Conversion.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Reduction.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>
#include <set>

using namespace mlir;

namespace tac::rewrites {

/// Returns the reduced axes. The set is empty unless they are constant and the input is f32 or
/// quantized per tensor.
static std::set<size_t> axesOf(tfl::MeanOp mean) {
  Type element = getElementTypeOrSelf(mean.getInput());
  auto listed = tfl::constantIntegers(mean.getAxes());
  if (!listed || !(element.isF32() || isa<quant::UniformQuantizedType>(element)))
    return {};
  std::set<size_t> axes;
  for (int64_t stated : *listed) {
    std::optional<size_t> axis = axisIn(shapeOf(mean.getInput()).size(), stated);
    if (!axis)
      return {};
    axes.insert(*axis);
  }
  return axes;
}

static bool keepsScale(tfl::MeanOp mean) {
  return tfl::affineOf(mean.getInput().getType()) == tfl::affineOf(mean.getOutput().getType());
}

/// mean(x, [1, 2]) -> average_pool_2d(x), with a window of the whole image
static LogicalResult meanToAveragePool(tfl::MeanOp op, Restatement &out) {
  Shape shape = out.shapeOf(op.getInput());
  if (shape.size() != 4 || axesOf(op) != std::set<size_t>{1, 2} || !keepsScale(op))
    return failure();
  if (shape[1].canChange() || shape[2].canChange())
    return out.decline(kReliesOnSize.str());
  if (out.context().computesInHalf && !tfl::isQuantized(op.getInput()))
    return out.decline("a pool's sum may overflow in f16");
  Value result = op.getOutput();
  out.replace(result, out.create<tfl::AveragePool2DOp>(
                          {shape[0], {}, {}, shape[3]}, getElementTypeOrSelf(result), op.getInput(),
                          "VALID", /*stride_h=*/1, /*stride_w=*/1, "NONE",
                          /*filter_height=*/shape[1].stored, /*filter_width=*/shape[2].stored));
  return success();
}

static Value meanOver(ArrayRef<int64_t> axes, Value tensor, Type element, Restatement &out) {
  Shape shape = out.shapeOf(tensor);
  for (int64_t axis : axes)
    shape[axis] = {};
  return out.create<tfl::MeanOp>(shape, element, tensor, out.integers(axes), /*keep_dims=*/true);
}

/// mean(x, [a, b]) -> mean(mean(x, [b]), [a, b]); a single axis is first split in two
static LogicalResult meanInTwoSteps(tfl::MeanOp op, Restatement &out) {
  Value input = op.getInput();
  Value result = op.getOutput();
  Shape shape = out.shapeOf(input);
  auto axes = llvm::filter_to_vector(axesOf(op), [&](size_t a) { return shape[a] != Size(); });
  if (axes.size() > 1) {
    Value partial =
        meanOver(static_cast<int64_t>(axes.back()), input, getElementTypeOrSelf(input), out);
    out.replace(result, out.addLike(op, {partial, op.getAxes()}, out.shapeOf(result),
                                    getElementTypeOrSelf(result)));
    return success();
  }
  if (axes.empty())
    return failure();
  if (shape[axes.front()].canChange())
    return out.decline(kReliesOnSize.str());
  // Split the axis into two whose sizes are as close as its factors allow.
  size_t axis = axes.front();
  int64_t length = shape[axis].stored;
  auto factor = static_cast<int64_t>(std::sqrt(length));
  while (length % factor != 0)
    --factor;
  if (factor == 1)
    return failure();
  Value folded = out.inShape(input, {productOf(ArrayRef(shape).take_front(axis)),
                                     {factor},
                                     {length / factor},
                                     productOf(ArrayRef(shape).drop_front(axis + 1))});
  if (out.shapeOf(folded).size() != 4)
    return failure();
  Value partial = meanOver(2, folded, getElementTypeOrSelf(input), out);
  out.replace(result, meanOver({1, 2}, partial, getElementTypeOrSelf(result), out));
  return success();
}

/// mean(x) -> quantize(mean(x) at the scale of x)
static LogicalResult meanThenQuantize(tfl::MeanOp op, Restatement &out) {
  if (axesOf(op).empty() || keepsScale(op) || !tfl::isQuantized(op.getInput()))
    return failure();
  Value result = op.getOutput();
  Value mean =
      out.addLike(op, op->getOperands(), out.shapeOf(result), getElementTypeOrSelf(op.getInput()));
  out.replace(result, out.create<tfl::QuantizeOp>(out.shapeOf(result), getElementTypeOrSelf(result),
                                                  mean, TypeAttr::get(result.getType())));
  return success();
}

// mean_to_average_pool: It needs a fixed height and width. It is not used in f16, where a pool's
// sum overflows.
// mean_in_two_steps: A single axis must have a fixed size.
// quantized_mean_to_average_pool: The input and the result must have one scale.
// quantized_mean_then_quantize: The `mean` can then become a pool. It loses precision if the
// result's scale is the finer.
std::vector<Rewrite> meanRewrites() {
  return {
      onFloats(rewriteOf("mean_to_average_pool", meanToAveragePool)),
      onFloats(rewriteOf("mean_in_two_steps", meanInTwoSteps)),
      onQuantized(rewriteOf("quantized_mean_to_average_pool", meanToAveragePool)),
      onQuantized(rewriteOf("quantized_mean_in_two_steps", meanInTwoSteps)),
      onQuantized(rewriteOf("quantized_mean_then_quantize", meanThenQuantize)),
  };
}

} // namespace tac::rewrites
