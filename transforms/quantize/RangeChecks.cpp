#include "transforms/quantize/RangeChecks.h"

#include "dialect/Constants.h"
#include "dialect/KernelLimits.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Layers.h"
#include "transforms/quantize/Domains.h"
#include "transforms/quantize/Eligibility.h"

using namespace mlir;

namespace tac::quantize {

using quantization::Range;

constexpr double kMinSteps = 16;

static double stepOf(Range range, quantization::Storage storage) {
  return quantization::activationParameters(range, storage).scale;
}

/// Whether the tensor feeds an op such as softmax, directly or through ops that keep its scale.
static bool needsAbsolutePrecision(Value tensor, int depth = 0) {
  constexpr int kMaxDepth = 4;
  return llvm::any_of(tensor.getUsers(), [&](Operation *user) {
    auto op = dyn_cast<tfl::Operator>(user);
    if (!op || !op.getQuantizationSpec().keepsScale())
      return op && op.getQuantizationSpec().isAbsolute;
    return depth < kMaxDepth && op->getNumResults() > 0 &&
           needsAbsolutePrecision(op->getResult(0), depth + 1);
  });
}

/// Whether the range is far below zero and barely above it, as when a mask approximates -infinity.
static bool isMaskLike(Range range, double depth) {
  constexpr double kLopsided = 32;
  return range.min < -depth && range.min < -kLopsided * std::abs(range.max);
}

/// Whether an op that is infinite at zero reads values of the tensor that are under `least`.
static bool feedsSingularity(Value tensor, RangeOf rangeOf, double least) {
  return llvm::any_of(tensor.getUses(), [&](OpOperand &use) {
    auto op = dyn_cast<tfl::Operator>(use.getOwner());
    return op && op.getQuantizationSpec().rule == tfl::ScaleRule::Singular &&
           use.getOperandNumber() + 1 == op->getNumOperands() && nearestToZero(op, rangeOf) < least;
  });
}

/// Whether the range spans too few quantization steps even at the finest scale that kernels accept.
static bool isTooSmall(Range range) {
  return range.magnitude() > 0 && range.magnitude() < kMinSteps * stepOf({}, {});
}

StringRef whyTooWide(Value tensor, RangeOf rangeOf, quantization::Storage storage) {
  constexpr double kAsGoodAsInfinite = 1e30;
  constexpr double kCertainMask = 1000;
  constexpr double kShallowMask = 16;
  std::optional<Range> range = rangeOf(tensor);
  if (!range)
    return "";
  if (!(range->magnitude() < kAsGoodAsInfinite))
    return "is not finite";
  if (isMaskLike(*range, kCertainMask))
    return "looks like a mask of large negative values";
  if (!tfl::isConstant(tensor) && isTooSmall(*range))
    return "is too small for any scale that the kernels take";
  if (FloatAttr fresh = tfl::factsOf(tensor).freshMagnitude;
      fresh && fresh.getValueAsDouble() > 0 &&
      fresh.getValueAsDouble() <
          kMinSteps * range->magnitude() / std::ldexp(1, static_cast<int>(storage.bits)))
    return "grows so far over a stream that one scale would round away its values from fresh state";
  if (range->min >= 0 && feedsSingularity(tensor, rangeOf, kMinSteps * stepOf(*range, storage)))
    return "comes too near zero for the op that follows";
  if (!needsAbsolutePrecision(tensor))
    return "";
  // A step of 1 changes a softmax weight by a factor of e. Be stricter if a mask widened the range.
  auto producer = tensor.getDefiningOp<tfl::Operator>();
  bool isMasked = producer && producer->getNumOperands() > 1 &&
                  llvm::any_of(producer->getOperands(), [&](Value operand) {
                    std::optional<Range> own = rangeOf(operand);
                    return own && isMaskLike(*own, kShallowMask);
                  });
  return stepOf(*range, storage) > (isMasked ? 0.125 : 1)
             ? "is too wide for the exponential that follows"
             : "";
}

std::string whyTooNearZero(tfl::Operator op, RangeOf rangeOf, double step, StringRef precision) {
  if (op.getQuantizationSpec().rule != tfl::ScaleRule::Singular)
    return "";
  // Without a range, a logarithm or a root is as safe as the scale that it was given. The sign of a
  // divisor would be unknown.
  if (op->getNumOperands() == 1 && !rangeOf(op->getOperand(0)))
    return "";
  auto steps = tfl::kernelBound(op, precision, tfl::Measure::StepsAboveZero);
  if (nearestToZero(op, rangeOf) >= (steps ? steps->value : 2) * step)
    return "";
  return steps ? steps->limit->describe() : "its input comes too near zero";
}

bool addsMask(tfl::Operator op, RangeOf rangeOf, quantization::Storage storage) {
  if (op.getQuantizationSpec().rule != tfl::ScaleRule::Linear || op->getNumOperands() != 2)
    return false;
  auto isMasked = [&](Value values, Value mask) {
    std::optional<Range> own = rangeOf(values);
    std::optional<Range> other = rangeOf(mask);
    if (!own || !other || tfl::isConstant(values) || own->width() == 0)
      return false;
    // A ReLU's output also starts at zero, so a positive mask must pass a stricter test.
    double steps = own->width() / stepOf(*other, storage);
    return (other->max == 0 && steps < kMinSteps) || (other->min == 0 && steps < 1);
  };
  return isMasked(op->getOperand(0), op->getOperand(1)) ||
         isMasked(op->getOperand(1), op->getOperand(0));
}

bool losesSmallFactor(tfl::Operator op, RangeOf rangeOf, quantization::Storage storage) {
  if (op.getQuantizationSpec().rule != tfl::ScaleRule::Product)
    return false;
  bool hasSmallFactor = false;
  double product = 1;
  for (const tfl::OperatorTensor &tensor : floatTensorsOf(op))
    if (!tensor.isResult && tensor.role != tfl::Role::Bias) {
      Range range = rangeOf(tensor.value).value_or(Range());
      hasSmallFactor |= isTooSmall(range);
      product *= range.magnitude();
    }
  return hasSmallFactor && product > stepOf(rangeOf(op->getResult(0)).value_or(Range()), storage);
}

bool missesFixedRange(tfl::Operator op, std::optional<Range> result, Type pin,
                      quantization::Storage storage) {
  auto [low, high] = op.getQuantizationSpec().fixedRange;
  double step = quantization::fixedParameters({low, high}, storage).scale;
  auto pinned = pin ? quantization::parametersOf(pin) : std::nullopt;
  if (result && !pinned && result->magnitude() < kMinSteps * step)
    return true;
  // The other fixed ranges hold every value of their functions.
  if (!isa<tfl::LogSoftmaxOp>(*op))
    return false;
  double least = result ? result->min : -HUGE_VAL;
  if (pinned)
    least = std::max(least, quantization::representedRange(pinned->first, pinned->second).min);
  return least < low - (step / 2);
}

Value underresolvedInput(tfl::Operator join, RangeOf rangeOf, quantization::Storage storage) {
  // Skip ops such as `maximum`, which discard the smaller value anyway.
  if (join.getQuantizationSpec().rule != tfl::ScaleRule::Moves)
    return nullptr;
  std::optional<Range> whole = rangeOf(join->getResult(0));
  auto tensors = floatTensorsOf(join);
  if (!whole || llvm::count_if(tensors, [](const auto &tensor) { return !tensor.isResult; }) < 2)
    return nullptr;
  for (const tfl::OperatorTensor &tensor : tensors)
    if (std::optional<Range> own = rangeOf(tensor.value);
        own && !tfl::isConstant(tensor.value) && own->width() > 0 &&
        own->joined({}).width() < kMinSteps * stepOf(*whole, storage))
      return tensor.value;
  return nullptr;
}

std::pair<Value, Value> underresolvedPart(tfl::Operator op, RangeOf rangeOf,
                                          quantization::Storage storage) {
  if (op.getQuantizationSpec().rule != tfl::ScaleRule::Moves ||
      (op->getNumResults() == 1 && !op->hasTrait<tfl::trait::ReadsSelection>()))
    return {};
  auto tensors = floatTensorsOf(op);
  Value whole = tensors.front().value;
  std::optional<Range> range = rangeOf(whole);
  if (!range || tensors.front().isResult || tfl::isConstant(whole))
    return {};
  for (Value part : op->getResults())
    if (std::optional<Range> own = rangeOf(part);
        own && !part.use_empty() && own->width() > 0 &&
        own->joined({}).width() < kMinSteps * stepOf(*range, storage))
      return {whole, part};
  return {};
}

} // namespace tac::quantize
