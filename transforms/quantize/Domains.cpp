#include "transforms/quantize/Domains.h"

#include "dialect/Constants.h"
#include "dialect/KernelLimits.h"
#include "dialect/SourceOps.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Sources.h"
#include "transforms/quantize/Conversions.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::quantize {

using quantization::Range;

static double leastMagnitude(Range range) { return std::max({range.min, -range.max, 0.0}); }

/// Returns the part of the range that the tensor's only user can tell apart.
static Range usefulPart(Value tensor, Range range) {
  auto user = tensor.hasOneUse() ? dyn_cast<tfl::Operator>(*tensor.user_begin()) : nullptr;
  if (!user)
    return range;
  auto [low, high] = user.getQuantizationSpec().usefulInput;
  return {std::clamp(range.min, low, high), std::clamp(range.max, low, high)};
}

double nearestToZero(tfl::Operator op, RangeOf rangeOf) {
  Value operand = op->getOperands().back();
  Range own = rangeOf(operand).value_or(Range());
  if (!isa<tfl::DivOp>(*op))
    return own.min;
  // A guard keeps a divisor positive, so only a constant one may be negative.
  double nearest = tfl::isConstant(operand) ? leastMagnitude(own) : own.min;
  std::optional<Range> numerator = rangeOf(op->getOperand(0));
  std::optional<Range> quotient = rangeOf(op->getResult(0));
  if (nearest <= 0 || tfl::isConstant(operand) || !numerator || !quotient)
    return nearest;
  double largest = usefulPart(op->getResult(0), *quotient).magnitude();
  return largest > 0 ? std::max(nearest, leastMagnitude(*numerator) / largest) : nearest;
}

std::optional<Range> numeratorRange(tfl::Operator op, RangeOf rangeOf,
                                    quantization::Storage storage, StringRef precision) {
  std::optional<tfl::KernelBound> least = tfl::kernelBound(op, precision, tfl::Measure::LeastGain);
  if (!least)
    return std::nullopt;
  auto stepOf = [&](Value tensor) {
    return quantization::activationParameters(rangeOf(tensor).value_or(Range()), storage).scale;
  };
  // Leave a margin, since scales are rounded to f32 later.
  constexpr double kMargin = 1.001;
  double factor = kMargin * least->value * stepOf(op->getOperand(1)) * stepOf(op->getResult(0)) /
                  stepOf(op->getOperand(0));
  std::optional<Range> own = rangeOf(op->getOperand(0));
  // At most a quarter of the bits may be given up.
  if (!own || factor <= 1 || factor > std::ldexp(1, static_cast<int>(storage.bits / 4)))
    return std::nullopt;
  return Range{own->min * factor, own->max * factor};
}

/// Whether a `maximum` with a constant keeps every stored value at `least` or more.
static bool isGuarded(Value tensor, int64_t least) {
  auto guard = tensor.getDefiningOp<tfl::MaximumOp>();
  return guard && llvm::any_of(guard->getOperands(), [&](Value operand) {
           std::optional<std::vector<double>> floor = tfl::storedNumbers(operand, 1);
           return floor && floor->size() == 1 && floor->front() >= static_cast<double>(least);
         });
}

/// op(..., x) -> op(..., maximum(x, the least stored value in its domain))
static void guard(Operation *op, ModuleOp module) {
  OpOperand &use = op->getOpOperands().back();
  Value input = use.get();
  auto found = quantization::parametersOf(input.getType());
  if (!found || tfl::isConstant(input))
    return;
  auto [parameters, storage] = *found;
  int64_t least = parameters.zeroPoint + (isa<tfl::DivOp>(op) ? 1 : 0);
  if (least <= storage.least() || isGuarded(input, least))
    return;

  OpBuilder builder(op);
  auto named = [&](StringRef suffix) -> Location {
    StringRef name = tfl::opName(op);
    return name.empty() ? Location(builder.getUnknownLoc())
                        : NameLoc::get(builder.getStringAttr(name + suffix));
  };
  auto scalar = RankedTensorType::get({}, getElementTypeOrSelf(input));
  Type integer = storage.isSigned ? builder.getIntegerType(storage.bits)
                                  : builder.getIntegerType(storage.bits, /*isSigned=*/false);
  auto value =
      DenseElementsAttr::get(scalar.clone(integer), APInt(storage.bits, least, storage.isSigned));
  Value floor = tfl::QConstOp::create(builder, named("/floor"), scalar, scalar, value);
  Operation *maximum =
      tfl::MaximumOp::create(builder, named("/guarded"), input.getType(), input, floor);
  tfl::TensorFacts facts = tfl::factsOf(input);
  tfl::setFacts(maximum->getResult(0), {.shape = facts.shape,
                                        .shapeSignature = facts.shapeSignature,
                                        .noRank = facts.noRank,
                                        .observedShape = facts.observedShape});
  tfl::inheritSourceOps(maximum, op);
  tfl::updateVersion(cast<tfl::Operator>(maximum), module);
  use.set(maximum->getResult(0));
}

DomainGuards::DomainGuards(ModuleOp module) : module(module) {
  module.walk([&](Operation *op) {
    if (isa<tfl::DivOp, tfl::SqrtOp>(op) && isFloat32(op->getResult(0)))
      ops.push_back(op);
  });
}

void DomainGuards::insert() const {
  for (Operation *op : ops)
    guard(op, module);
}

} // namespace tac::quantize
