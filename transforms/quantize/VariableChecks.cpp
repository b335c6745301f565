// A variable whose next value is computed from its last is rounded again in every call, and the
// errors add up for as long as it remembers them. For a leaky integrator, their variance over that
// of the state is the variance of one rounding over the mean square change in one call. Calibration
// records that change. A delay line only moves its elements, so it rounds each of them once.
#include "transforms/quantize/VariableChecks.h"

#include "dialect/Constants.h"
#include "dialect/ops/Elementwise.h"
#include "transforms/quantize/Scales.h"

using namespace mlir;

namespace tac::quantize {

using quantization::Range;

static double stepOf(Range range, quantization::Storage storage) {
  return quantization::activationParameters(range, storage).scale;
}

/// Whether nothing but constants enters the loop, as in a counter or an oscillator.
static bool runsByItself(const SetVector<Value> &loop, const Variables &variables) {
  return llvm::all_of(loop, [&](Value tensor) {
    Operation *op = tensor.getDefiningOp();
    return op && (variables.of(op) || llvm::all_of(op->getOperands(), [&](Value operand) {
                    return loop.contains(operand) || tfl::isConstant(operand);
                  }));
  });
}

FragileLoop FragileLoop::of(const Variables &variables, const Variable &variable, RangeOf rangeOf,
                            quantization::Storage storage) {
  // A change of this many steps leaves the state 23 dB for each rounding in the loop.
  constexpr double kLeastSteps = 4;
  SetVector<Value> loop = variables.feedbackOf(variable);
  if (loop.empty())
    return {};
  if (runsByItself(loop, variables))
    return {loop.takeVector(), "follows no input, so nothing would correct its rounding errors"};
  auto changesSlowly = [&](Operation *write) {
    FloatAttr change = LayerRecord::of(write).change;
    std::optional<Range> range = rangeOf(accessedValue(write));
    return change && range && loop.contains(accessedValue(write)) &&
           change.getValueAsDouble() < kLeastSteps * stepOf(*range, storage);
  };
  if (llvm::none_of(variable.writes, changesSlowly))
    return {};
  // Where elementwise ops carry the state, the layers beside them only compute its increments.
  SetVector<Value> carried = variables.loopOf(variable, [](tfl::Operator op) {
    return op->hasTrait<tfl::trait::Elementwise>() || op.getQuantizationSpec().keepsScale();
  });
  return {(carried.empty() ? loop : carried).takeVector(),
          "changes so little in one call that one scale would round the change away"};
}

std::string whyAnAccessStaysFloat(const Variable &variable,
                                  const DenseMap<Operation *, std::string> &reasons) {
  if (variable.hasUnknownUsers || variable.writes.empty())
    return "not all the uses of its variable are known";
  for (Operation *access : variable.accesses()) {
    auto own = reasons.find(access);
    if (own == reasons.end())
      return "its variable also holds other types";
    if (!own->second.empty())
      return own->second;
  }
  return "";
}

/// Whether the variable's last value reaches its next through sums alone, and so never decays.
static bool accumulates(const Variables &variables, const Variable &variable) {
  auto isSum = llvm::IsaAndPresentPred<tfl::AddOp, tfl::SubOp, tfl::AddNOp>;
  return llvm::any_of(
      variables.loopOf(variable, [&](tfl::Operator op) { return isSum(op.getOperation()); }),
      [&](Value tensor) { return isSum(tensor.getDefiningOp()); });
}

StringRef whyVariableStaysFloat(const Variables &variables, const Variable &variable,
                                RangeOf rangeOf, quantization::Storage storage) {
  constexpr double kLeastSteps = 16;
  Range whole;
  SmallVector<Range, 2> computed;
  for (Value written : variable.writtenValues()) {
    std::optional<Range> range = rangeOf(written);
    if (!range)
      return "no range is known for a value that is written to its variable";
    if (!whyTooWide(written, rangeOf, storage).empty())
      return "a range cannot be quantized";
    whole = whole.joined(*range);
    if (recordedRange(written))
      computed.push_back(range->joined({}));
  }
  if (isNearlyZero(whole) || (!computed.empty() && llvm::all_of(computed, isNearlyZero)))
    return "its variable was nearly zero in every calibration sample";
  if (llvm::any_of(computed, [&](Range own) {
        return own.width() > 0 && own.width() < kLeastSteps * stepOf(whole, storage);
      }))
    return "the ranges that are written to its variable differ too much";
  if (accumulates(variables, variable))
    return "its variable is a running sum, which has no bound";
  SetVector<Value> loop = variables.feedbackOf(variable);
  if (llvm::any_of(variable.writes, [&](Operation *write) {
        return loop.contains(accessedValue(write)) && !LayerRecord::of(write).change;
      }))
    return "calibration has not recorded how its variable changes";
  return "";
}

} // namespace tac::quantize
