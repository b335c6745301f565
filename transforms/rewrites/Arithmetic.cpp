// Rewrites of elementwise ops into other elementwise ops. Those that need no quantization scales
// are in configs/decompositions.
#include "transforms/rewrites/Patterns.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/ops/Conversion.h"
#include "dialect/ops/Elementwise.h"
#include "quantization/Parameters.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace tac::rewrites {

/// Whether the op's tensors are all i8 or all u8, and quantized per tensor.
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

/// Returns the 8-bit type with a new scale and zero point, and the full storage range.
static quant::UniformQuantizedType rescaled(quant::UniformQuantizedType type, double scale,
                                            int64_t zeroPoint) {
  return quant::UniformQuantizedType::get(
      type.getFlags(), type.getStorageType(), type.getExpressedType(), static_cast<float>(scale),
      zeroPoint, type.isSigned() ? INT8_MIN : 0, type.isSigned() ? INT8_MAX : UINT8_MAX);
}

static int64_t middleOf(quant::UniformQuantizedType type) { return type.isSigned() ? 0 : 128; }

/// op(x, y) -> op(x, reshape(y, [1, ..., shape of y])), if y has the lower rank
template <typename Op>
static LogicalResult alignRanks(Op op, Restatement &out) {
  Shape lhs = out.shapeOf(op.getLhs());
  Shape rhs = out.shapeOf(op.getRhs());
  if (lhs.size() == rhs.size())
    return failure();
  SmallVector<Value, 2> operands = {out.inShape(op.getLhs(), paddedTo(rhs.size(), lhs)),
                                    out.inShape(op.getRhs(), paddedTo(lhs.size(), rhs))};
  out.replace(op, out.addLike(op, operands, out.shapeOf(op), getElementTypeOrSelf(op.getType())));
  return success();
}

static Value negated(Value tensor, Restatement &out) {
  auto quantized = cast<quant::UniformQuantizedType>(getElementTypeOrSelf(tensor));
  // Mirror the result's range, so that it holds every negated value. Give the factor a scale below
  // 1, which keeps the `mul` at an op version that delegates support.
  constexpr int64_t kSteps = 64;
  int64_t middle = middleOf(quantized);
  Value minusOne = out.splat(static_cast<double>(middle - kSteps), {},
                             rescaled(quantized, 1.0 / kSteps, middle));
  Type element =
      rescaled(quantized, quantized.getScale(), (2 * middle) - 1 - quantized.getZeroPoint());
  return out.create<tfl::MulOp>(out.shapeOf(tensor), element, tensor, minusOne, "NONE");
}

/// sub(x, y) -> add(x, mul(y, -1))
static LogicalResult subToAdd(tfl::SubOp op, Restatement &out) {
  if (!isOnQuantizedBytes(op))
    return failure();
  out.replace(op,
              out.create<tfl::AddOp>(out.shapeOf(op), getElementTypeOrSelf(op.getType()),
                                     op.getLhs(), negated(op.getRhs(), out),
                                     op.getFusedActivationFunction(), /*pot_scale_int16=*/nullptr));
  return success();
}

/// squared_difference(x, y) -> mul(sub(x, y), sub(x, y))
static LogicalResult squaredDifferenceToMul(tfl::SquaredDifferenceOp op, Restatement &out) {
  if (!isOnQuantizedBytes(op))
    return failure();
  auto element = cast<quant::UniformQuantizedType>(getElementTypeOrSelf(op.getType()));
  // The difference needs a symmetric range. It may saturate where its square would be out of range.
  auto steps = static_cast<double>(element.getStorageTypeMax() - element.getZeroPoint());
  if (steps <= 0)
    return failure();
  Type signedElement =
      rescaled(element, std::sqrt(steps * element.getScale()) / INT8_MAX, middleOf(element));
  Value difference = out.create<tfl::SubOp>(out.shapeOf(op), signedElement, op.getLhs(),
                                            op.getRhs(), "NONE", /*pot_scale_int16=*/nullptr);
  out.replace(op, out.create<tfl::MulOp>(out.shapeOf(op), element, difference, difference, "NONE"));
  return success();
}

/// relu6(x) -> relu6(quantize(x) at the result's scale)
static LogicalResult relu6AtResultScale(tfl::Relu6Op op, Restatement &out) {
  Type element = getElementTypeOrSelf(op.getType());
  if (!tfl::isQuantized(op.getInput()) || getElementTypeOrSelf(op.getInput()) == element)
    return failure();
  Shape shape = out.shapeOf(op);
  Value rescaledInput =
      out.create<tfl::QuantizeOp>(shape, element, op.getInput(), /*qtype=*/nullptr);
  out.replace(op, out.addLike(op, rescaledInput, shape, element));
  return success();
}

/// quantize(x) -> quantize(quantize(x) to i8), to or from u8
static LogicalResult quantizeThroughInt8(tfl::QuantizeOp op, Restatement &out) {
  auto isUnsigned = [](Value tensor) {
    return tfl::elementOf(tensor.getType()) == tfl::Element::U8;
  };
  auto isSigned = [](Value tensor) { return tfl::elementOf(tensor.getType()) == tfl::Element::I8; };
  Value input = op.getInput();
  Value bytes = isUnsigned(input) ? input : op->getResult(0);
  auto own = quantization::parametersOf(bytes.getType());
  if (!own || !isUnsigned(bytes) || isSigned(input) || isSigned(op->getResult(0)))
    return failure();
  quantization::Storage int8;
  Type shifted = quantization::typeOf(quantization::recast(own->first, own->second, int8), int8,
                                      op.getContext());
  Shape shape = out.shapeOf(op);
  Value middle = out.create<tfl::QuantizeOp>(shape, shifted, input, /*qtype=*/nullptr);
  out.replace(op, out.create<tfl::QuantizeOp>(shape, getElementTypeOrSelf(op.getType()), middle,
                                              /*qtype=*/nullptr));
  return success();
}

/// select(condition, x, y) -> select_v2(condition, x, y), where the condition has the rank of x
static LogicalResult selectToSelectV2(tfl::SelectOp op, Restatement &out) {
  // `select` applies a condition of rank 1 along the first axis, and `select_v2` along the last.
  if (out.shapeOf(op.getCondition()).size() != out.shapeOf(op).size())
    return failure();
  out.replace(op, out.create<tfl::SelectV2Op>(out.shapeOf(op), getElementTypeOrSelf(op.getType()),
                                              op.getCondition(), op.getX(), op.getY()));
  return success();
}

// align_ranks: For `add`, `sub`, `mul` and `div`.
// quantize_through_int8: The target `tflite-micro` turns it on.
// quantized_relu6_at_result_scale: The target `tflite-micro` turns it on.
// quantized_squared_difference_to_mul: The difference gets a signed range of its own, so a result
// may be three steps off.
std::vector<Rewrite> arithmeticRewrites() {
  return {
      rewriteOf("align_ranks", alignRanks<tfl::AddOp>, alignRanks<tfl::SubOp>,
                alignRanks<tfl::MulOp>, alignRanks<tfl::DivOp>),
      rewriteOf("select_to_select_v2", selectToSelectV2),
      onQuantized(rewriteOf("quantize_through_int8", quantizeThroughInt8)),
      onQuantized(rewriteOf("quantized_relu6_at_result_scale", relu6AtResultScale)),
      onQuantized(rewriteOf("quantized_sub_to_add", subToAdd)),
      onQuantized(rewriteOf("quantized_squared_difference_to_mul", squaredDifferenceToMul)),
  };
}

} // namespace tac::rewrites
