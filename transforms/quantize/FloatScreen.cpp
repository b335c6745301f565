#include "transforms/quantize/FloatScreen.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"
#include "transforms/quantize/BatchReductions.h"
#include "transforms/quantize/Domains.h"
#include "transforms/quantize/LoopControl.h"
#include "transforms/quantize/RangeChecks.h"
#include "transforms/quantize/VariableChecks.h"

#include "llvm/Support/Format.h"

using namespace mlir;

namespace tac::quantize {

using quantization::Range;
using tfl::ScaleRule;

static constexpr size_t kMaxWarnings = 10;

static std::string describe(Range range) {
  return llvm::formatv("[{0}, {1}]", llvm::format("%.4g", range.min),
                       llvm::format("%.4g", range.max));
}

FloatScreen::FloatScreen(ModuleOp module, const Options &options, quantization::WeightStore &store,
                         const TensorRanges &ranges, const Scales::Given &pins,
                         const WholeNumbers &wholeNumbers)
    : options(options), storage(storageOf(options.scheme)), store(store), ranges(ranges),
      pins(pins), wholeNumbers(wholeNumbers), loopControl(loopControlOps(module)),
      batchReductions(batchReductionsIn(module)) {}

void FloatScreen::warn(Value tensor, const Twine &message) {
  if (++warnings > kMaxWarnings)
    return;
  StringRef name = tfl::tensorName(tensor);
  MLIRContext *context = tensor.getContext();
  emitWarning(name.empty() ? tensor.getLoc() : NameLoc::get(StringAttr::get(context, name)),
              message);
}

bool FloatScreen::isTooWide(Value tensor) {
  auto [entry, isNew] = wide.try_emplace(tensor);
  if (!isNew || pins.contains(tensor))
    return entry->second;
  auto range = [&](Value other) { return ranges.of(other); };
  if (StringRef reason = whyTooWide(tensor, range, storage); !reason.empty()) {
    warn(tensor, "its range, " + describe(ranges.of(tensor).value_or(Range())) + ", " + reason +
                     ", so the ops around it stay float");
    entry->second = true;
  }
  return entry->second;
}

void FloatScreen::markOutliers(Value tensor) {
  hasOutliers.insert(tensor);
  wide[tensor] = true;
}

void FloatScreen::propagateOutliers(tfl::Operator op) {
  constexpr double kMaxShrinking = 16;
  const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
  bool isArithmetic = spec.rule == ScaleRule::Linear || spec.rule == ScaleRule::Product;
  if (!spec.keepsScale() && (!isArithmetic || spec.weightsAlone != tfl::WeightOnlySupport::Never))
    return;
  for (Value input : op->getOperands())
    for (Value result : op->getResults())
      if (hasOutliers.contains(input) &&
          ranges.of(result).value_or(Range()).magnitude() * kMaxShrinking >
              ranges.of(input).value_or(Range()).magnitude())
        markOutliers(result);
}

void FloatScreen::protectSmallParts(tfl::Operator op) {
  auto range = [&](Value tensor) { return ranges.of(tensor); };
  auto [whole, part] = underresolvedPart(op, range, storage);
  if (!part || pins.contains(whole) || wide.lookup(whole))
    return;
  warn(whole,
       llvm::formatv("one scale for its range, {0}, would round away its part {1}, so the ops "
                     "around it stay float",
                     describe(ranges.of(whole).value_or(Range())), quote(tfl::tensorName(part))));
  wide[whole] = true;
}

void FloatScreen::protectLoop(const Variables &variables, const Variable &variable) {
  auto range = [&](Value tensor) { return ranges.forScale(tensor); };
  FragileLoop loop = FragileLoop::of(variables, variable, range, storage);
  // A tensor that is too wide in any case has a warning of its own.
  bool isExplained = false;
  for (Value tensor : loop.tensors) {
    isExplained |= isTooWide(tensor) || wholeNumbers.mustBeExact(tensor) || !ranges.of(tensor);
    wide[tensor] = true;
  }
  if (!loop.tensors.empty() && !isExplained)
    warn(loop.tensors.back(),
         "it updates a variable that " + loop.reason + ", so the ops around it stay float");
}

std::string FloatScreen::whyStaysFloat(tfl::Operator op) {
  auto range = [&](Value tensor) { return ranges.of(tensor); };
  propagateOutliers(op);
  if (loopControl.contains(op))
    return "it decides when a loop ends";
  if (addsMask(op, range, storage) && !pins.contains(op->getResult(0))) {
    if (!isTooWide(op->getResult(0)))
      warn(op->getResult(0),
           "it adds a mask to much smaller values, so the ops around it stay float");
    markOutliers(op->getResult(0));
  }
  if (std::string reason = whyIneligible(op, options); !reason.empty())
    return reason;
  if (wholeNumbers.mustStayFloat(op))
    return "it carries whole numbers, such as ids";
  if (batchReductions.contains(op))
    return "it adds up the batch, which can be resized unless --input-shape fixes it";
  auto tensors = floatTensorsOf(op);
  bool keepsScale = op.getQuantizationSpec().keepsScale();
  for (const tfl::OperatorTensor &tensor : tensors) {
    bool isConstant = tfl::isConstant(tensor.value);
    if (isConstant && !store.floats(tensor.value))
      return "a constant cannot be read";
    // If the op keeps its result's scale, a constant far outside that range just saturates.
    if ((!isConstant || !keepsScale) && isTooWide(tensor.value))
      return "a range cannot be quantized";
  }
  if (losesSmallFactor(op, range, storage))
    return "a constant is too small for any scale";
  if (op.getQuantizationSpec().rule == ScaleRule::Fixed &&
      missesFixedRange(op, ranges.of(op->getResult(0)), pins.lookup(op->getResult(0)), storage))
    return "its kernel's fixed range does not suit its result";
  if (Value crushed = keepsScale ? underresolvedInput(op, range, storage) : nullptr) {
    warn(op->getResult(0),
         llvm::formatv("this {0} stays float: one scale for {1} would round away its input {2}, "
                       "which spans {3}",
                       op.getBuiltinName(), describe(ranges.of(op->getResult(0)).value_or(Range())),
                       quote(tfl::tensorName(crushed)),
                       describe(ranges.of(crushed).value_or(Range()))));
    markOutliers(op->getResult(0));
    return "its inputs' ranges differ too much";
  }
  return "";
}

void FloatScreen::reportOmittedWarnings(MLIRContext *context) const {
  if (warnings > kMaxWarnings)
    emitWarning(UnknownLoc::get(context))
        << "warnings about the ranges of " << counted(warnings - kMaxWarnings, "more tensor")
        << " are not shown";
}

} // namespace tac::quantize
