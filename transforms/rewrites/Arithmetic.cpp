// Elementwise ops in terms of each other. configs/decompositions has the forms that need no scales.
#include "transforms/rewrites/BuiltIns.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace tac::rewrites {

static constexpr StringLiteral kActivation = "fused_activation_function";

/// Whether all the op's tensors are bytes of one sign, each with one scale.
static bool isOnQuantizedBytes(tfl::Operator op) {
  using enum tfl::Element;
  std::optional<tfl::Element> element = tfl::elementOf(op->getResult(0).getType());
  bool fits = element == I8 || element == U8;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    fits &= tfl::elementOf(tensor.value.getType()) == element &&
            isa<quant::UniformQuantizedType>(getElementTypeOrSelf(tensor.value));
  });
  return fits;
}

/// Of the same storage, over its whole range.
static quant::UniformQuantizedType rescaled(quant::UniformQuantizedType type, double scale,
                                            int64_t zeroPoint) {
  return quant::UniformQuantizedType::get(
      type.getFlags(), type.getStorageType(), type.getExpressedType(), static_cast<float>(scale),
      zeroPoint, type.isSigned() ? INT8_MIN : 0, type.isSigned() ? INT8_MAX : UINT8_MAX);
}

static int64_t middleOf(quant::UniformQuantizedType type) { return type.isSigned() ? 0 : 128; }

LogicalResult alignRanks(tfl::Operator op, Restatement &out) {
  Shape lhs = out.shapeOf(op->getOperand(0));
  Shape rhs = out.shapeOf(op->getOperand(1));
  if (lhs.size() == rhs.size())
    return failure();
  Value result = op->getResult(0);
  SmallVector<Value, 2> operands = {out.inShape(op->getOperand(0), paddedTo(rhs.size(), lhs)),
                                    out.inShape(op->getOperand(1), paddedTo(lhs.size(), rhs))};
  out.replace(result, out.addLike(op, operands, out.shapeOf(result), getElementTypeOrSelf(result)));
  return success();
}

static Value negated(Value tensor, Restatement &out) {
  auto quantized = cast<quant::UniformQuantizedType>(getElementTypeOrSelf(tensor));
  // The mirrored range holds every negated value. A factor whose scale is under 1 keeps the `mul`
  // at a version that delegates take.
  constexpr int64_t kSteps = 64;
  int64_t middle = middleOf(quantized);
  Value minusOne = out.splat(static_cast<double>(middle - kSteps), {},
                             rescaled(quantized, 1.0 / kSteps, middle));
  Type element =
      rescaled(quantized, quantized.getScale(), (2 * middle) - 1 - quantized.getZeroPoint());
  return out.add("mul", {tensor, minusOne}, out.option(kActivation, "NONE"), out.shapeOf(tensor),
                 element);
}

LogicalResult subToAdd(tfl::Operator op, Restatement &out) {
  if (!isOnQuantizedBytes(op))
    return failure();
  Value result = op->getResult(0);
  out.replace(result, out.add("add", {op->getOperand(0), negated(op->getOperand(1), out)},
                              NamedAttribute(kActivation, op->getAttr(kActivation)),
                              out.shapeOf(result), getElementTypeOrSelf(result)));
  return success();
}

LogicalResult squaredDifferenceToMul(tfl::Operator op, Restatement &out) {
  if (!isOnQuantizedBytes(op))
    return failure();
  Value result = op->getResult(0);
  auto element = cast<quant::UniformQuantizedType>(getElementTypeOrSelf(result));
  // The difference has either sign, and any whose square is out of range may saturate.
  auto steps = static_cast<double>(element.getStorageTypeMax() - element.getZeroPoint());
  if (steps <= 0)
    return failure();
  Type signedElement =
      rescaled(element, std::sqrt(steps * element.getScale()) / INT8_MAX, middleOf(element));
  NamedAttribute plain = out.option(kActivation, "NONE");
  Value difference = out.add("sub", op->getOperands(), plain, out.shapeOf(result), signedElement);
  out.replace(result,
              out.add("mul", {difference, difference}, plain, out.shapeOf(result), element));
  return success();
}

} // namespace tac::rewrites
