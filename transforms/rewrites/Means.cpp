#include "transforms/rewrites/BuiltIns.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>
#include <set>

using namespace mlir;

namespace tac::rewrites {

/// Empty unless the axes are constant, and the mean is of f32 or per-tensor quantized values.
static std::set<size_t> axesOf(tfl::Operator mean) {
  Type element = getElementTypeOrSelf(mean->getOperand(0));
  auto listed = tfl::constantIntegers(mean->getOperand(1));
  if (!listed || !(element.isF32() || isa<quant::UniformQuantizedType>(element)))
    return {};
  std::set<size_t> axes;
  for (int64_t stated : *listed) {
    std::optional<size_t> axis = axisIn(shapeOf(mean->getOperand(0)).size(), stated);
    if (!axis)
      return {};
    axes.insert(*axis);
  }
  return axes;
}

static bool keepsScale(tfl::Operator mean) {
  return tfl::affineOf(mean->getOperand(0).getType()) ==
         tfl::affineOf(mean->getResult(0).getType());
}

LogicalResult meanToAveragePool(tfl::Operator op, Restatement &out) {
  Shape shape = out.shapeOf(op->getOperand(0));
  if (shape.size() != 4 || axesOf(op) != std::set<size_t>{1, 2} || !keepsScale(op))
    return failure();
  if (shape[1].canChange() || shape[2].canChange())
    return out.decline(kReliesOnSize.str());
  if (out.context().computesInHalf && !tfl::isQuantized(op->getOperand(0)))
    return out.decline("a pool's sum may overflow in f16");
  Value result = op->getResult(0);
  out.replace(result,
              out.add("average_pool_2d", op->getOperand(0),
                      {out.option("filter_height", shape[1].stored),
                       out.option("filter_width", shape[2].stored), out.option("stride_h", 1),
                       out.option("stride_w", 1), out.option("padding", "VALID"),
                       out.option("fused_activation_function", "NONE")},
                      {shape[0], {}, {}, shape[3]}, getElementTypeOrSelf(result)));
  return success();
}

static Value meanOver(ArrayRef<int64_t> axes, Value tensor, Type element, Restatement &out) {
  Shape shape = out.shapeOf(tensor);
  for (int64_t axis : axes)
    shape[axis] = {};
  return out.add("mean", {tensor, out.integers(axes)},
                 NamedAttribute("keep_dims", out.attributes().getBoolAttr(true)), shape, element);
}

LogicalResult meanInTwoSteps(tfl::Operator op, Restatement &out) {
  Value input = op->getOperand(0);
  Value result = op->getResult(0);
  Shape shape = out.shapeOf(input);
  auto axes = llvm::filter_to_vector(axesOf(op), [&](size_t a) { return shape[a] != Size(); });
  if (axes.size() > 1) {
    Value partial =
        meanOver(static_cast<int64_t>(axes.back()), input, getElementTypeOrSelf(input), out);
    out.replace(result, out.addLike(op, {partial, op->getOperand(1)}, out.shapeOf(result),
                                    getElementTypeOrSelf(result)));
    return success();
  }
  if (axes.empty())
    return failure();
  if (shape[axes.front()].canChange())
    return out.decline(kReliesOnSize.str());
  // One long axis is folded into two that are as even as its factors allow.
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

LogicalResult meanThenQuantize(tfl::Operator op, Restatement &out) {
  if (axesOf(op).empty() || keepsScale(op) || !tfl::isQuantized(op->getOperand(0)))
    return failure();
  Value result = op->getResult(0);
  Value mean = out.addLike(op, op->getOperands(), out.shapeOf(result),
                           getElementTypeOrSelf(op->getOperand(0)));
  out.replace(result,
              out.add("quantize", mean, NamedAttribute("qtype", TypeAttr::get(result.getType())),
                      out.shapeOf(result), getElementTypeOrSelf(result)));
  return success();
}

} // namespace tac::rewrites
