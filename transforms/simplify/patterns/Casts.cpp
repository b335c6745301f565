// Cancels casts and conversions that lose nothing.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/ops/Conversion.h"
#include "dialect/ops/Elementwise.h"
#include "quantization/Parameters.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::simplify {

/// Whether every value of the type `from` is also one of the type `to`.
static bool holdsEveryValue(Type to, Type from) {
  auto real = dyn_cast<FloatType>(to);
  if (auto narrow = dyn_cast<FloatType>(from))
    return real && APFloat::isRepresentableBy(narrow.getFloatSemantics(), real.getFloatSemantics());
  auto integer = dyn_cast<IntegerType>(from);
  if (!integer || !to.isIntOrFloat())
    return false;
  bool isSigned = !integer.isUnsigned() && integer.getWidth() > 1;
  if (real)
    return integer.getWidth() <= real.getFPMantissaWidth();
  return to == from ||
         (to.getIntOrFloatBitWidth() > integer.getWidth() && !(isSigned && to.isUnsignedInteger()));
}

/// cast(x) -> x, and quantize(x) -> x, if the type stays the same
static LogicalResult dropConversionToSameType(Operation *op, Graph &graph) {
  return graph.remove(op, op->getOperand(0));
}

/// cast(cast(x)) -> cast(x) or x, if the inner cast loses nothing
static LogicalResult mergeCasts(tfl::CastOp op, Graph &graph) {
  auto inner = graph.producer<tfl::CastOp>(op.getInput());
  if (!inner)
    return failure();
  Value input = inner.getInput();
  Type from = getElementTypeOrSelf(input);
  Type middle = getElementTypeOrSelf(op.getInput());
  Type to = getElementTypeOrSelf(op.getType());
  if (!holdsEveryValue(middle, from))
    return failure();
  if (succeeded(graph.remove(op, input)))
    return success();
  // An integer that is out of range wraps, and a float does not.
  bool mayOverflow = isa<FloatType>(middle) && to.isInteger() && !holdsEveryValue(to, from);
  if (mayOverflow || !isMovable(input) || !isMovable(op))
    return failure();
  graph.modify(op, [&] {
    op.getInputMutable().assign(input);
    if (op.getInDataType())
      op.setInDataType(from);
  });
  return success();
}

/// quantize(dequantize(x)) -> x, and quantize(quantize(x)) -> x by way of the other 8-bit type
static LogicalResult dropRoundTrip(tfl::QuantizeOp op, Graph &graph) {
  Operation *inner = op.getInput().getDefiningOp();
  if (!isa_and_nonnull<tfl::QuantizeOp, tfl::DequantizeOp>(inner) || !graph.isPlain(inner))
    return failure();
  auto own = quantization::parametersOf(inner->getOperand(0).getType());
  auto middle = quantization::parametersOf(op.getInput().getType());
  bool losesNothing = own && (middle ? own->second.bits == 8 && middle->second.bits == 8 &&
                                           quantization::recast(own->first, own->second,
                                                                middle->second) == middle->first
                                     : isF32(op.getInput()));
  return losesNothing ? graph.remove(op, inner->getOperand(0)) : failure();
}

void addCastPatterns(Patterns &patterns) {
  patterns.addFor<tfl::CastOp, tfl::QuantizeOp>(dropConversionToSameType);
  patterns.add(mergeCasts);
  patterns.add(dropRoundTrip);
}

} // namespace tac::simplify
