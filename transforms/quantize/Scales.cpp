#include "transforms/quantize/Scales.h"

#include "dialect/Constants.h"
#include "dialect/KernelLimits.h"
#include "dialect/ModelFacts.h"
#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/Domains.h"
#include "transforms/quantize/FloatScreen.h"
#include "transforms/quantize/LstmFormat.h"
#include "transforms/quantize/VariableChecks.h"
#include "transforms/quantize/VariableScales.h"

using namespace mlir;

namespace tac::quantize {

using quantization::Parameters;
using quantization::Range;
using tfl::ScaleRule;

namespace {

/// Propagates scales through a module in four passes. The first rejects ops that cannot be
/// quantized. The second gives each variable a type. The third propagates ranges backwards, where
/// that avoids a requantization. The fourth assigns quantized types forwards.
class Propagator {
public:
  Propagator(ModuleOp module, const Options &options, quantization::WeightStore &store,
             Scales::Given &given, Scales &scales)
      : options(options), storage(storageOf(options.scheme)), store(store), pins(given),
        scales(scales), ranges(store, storage),
        screen(module, options, store, ranges, pins, scales.wholeNumbers), variables(module) {}

  void run(ModuleOp module) {
    SmallVector<tfl::Operator> ops;
    module.walk<WalkOrder::PreOrder>([&](tfl::Operator op) {
      pinToConversion(op);
      if (computesOnFloats(op))
        ops.push_back(op);
    });
    for (tfl::Operator op : ops)
      screen.protectSmallParts(op);
    for (const Variable &variable : variables.all())
      screen.protectLoop(variables, variable);
    for (tfl::Operator op : ops)
      scales.reasons[op] = screen.whyStaysFloat(op);
    for (const Variable &variable : variables.all())
      assignVariable(variable);
    llvm::erase_if(ops, [](tfl::Operator op) { return accessesVariable(op); });
    for (tfl::Operator op : llvm::reverse(ops))
      if (scales.mayQuantize(op))
        adjustInputRanges(op);
    for (tfl::Operator op : ops)
      if (scales.mayQuantize(op))
        scales.reasons[op] = assign(op);
    // The user may request integer inputs and outputs even next to float ops, so give them types.
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      llvm::for_each(function.getArguments(), [&](Value input) { typeOf(input); });
      function.walk([&](func::ReturnOp end) {
        llvm::for_each(end.getOperands(), [&](Value output) { typeOf(output); });
      });
    }
    screen.reportOmittedWarnings(module.getContext());
  }

private:
  /// Pins the scale of an existing `quantize` or `dequantize`, which comes from quantization-aware
  /// training or from an already quantized part of the model.
  void pinToConversion(tfl::Operator op) {
    bool quantizes = op.getBuiltinName() == "quantize";
    if ((!quantizes && op.getBuiltinName() != "dequantize") || tfl::expandsConstant(op))
      return;
    Value real = quantizes ? op->getOperand(0) : op->getResult(0);
    auto own =
        quantization::parametersOf((quantizes ? op->getResult(0) : op->getOperand(0)).getType());
    // Do not pin a tensor with other users: they would see it clamped to this op's range.
    if (own && isFloat32(real) && (!quantizes || real.hasOneUse() || !recordedRange(real)))
      pins.try_emplace(real, typeFor(quantization::recast(own->first, own->second, storage), real));
  }

  Type typeFor(Parameters parameters, Value tensor) const {
    return quantization::typeOf(parameters, storage, tensor.getContext());
  }

  /// Gives all the reads and writes of the variable one type, or one reason to stay float.
  void assignVariable(const Variable &variable) {
    auto range = [&](Value tensor) { return ranges.of(tensor); };
    Type type = existingTypeOf(variables, variable, range, storage);
    std::string reason = whyAnAccessStaysFloat(variable, scales.reasons);
    if (reason.empty() && !type)
      reason = whyVariableStaysFloat(variables, variable, range, storage);
    for (Operation *access : variable.accesses())
      if (scales.reasons.contains(access))
        scales.reasons[access] = reason;
    if (!reason.empty())
      return;
    if (type) {
      for (Value tensor : variables.movedValuesOf(variable))
        pins.try_emplace(tensor, type);
    } else {
      SharedRange shared = SharedRange::of(variables, variable, [&](Value tensor) {
        return screen.isTooWide(tensor) ? std::nullopt : ranges.forScale(tensor);
      });
      for (Value tensor : shared.tensors)
        ranges.set(tensor, shared.range);
      type = typeFor(
          quantization::activationParameters(shared.range, storage, options.usesFloatScales),
          accessedValue(variable.writes.front()));
    }
    for (Operation *access : variable.accesses())
      scales.variableTypes[access] = type;
    for (Operation *read : variable.reads)
      scales.types[accessedValue(read)] = type;
  }

  /// Adjusts the range of each input that only this op uses, to suit the op.
  void adjustInputRanges(tfl::Operator op) {
    const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
    // An LSTM reads its own result in the next step, so no other reader may change that range.
    if (std::optional<Range> own =
            isSequenceLstm(op) ? recordedRange(op->getResult(0)) : std::nullopt) {
      ranges.set(op->getResult(0), *own);
      pins.erase(op->getResult(0));
    }
    for (const tfl::OperatorTensor &input : floatTensorsOf(op)) {
      if (input.isResult || tfl::isConstant(input.value) ||
          !llvm::all_equal(input.value.getUsers()) || op->getNumResults() != 1)
        continue;
      std::optional<Range> own = ranges.forScale(input.value);
      auto range = [&](Value tensor) { return ranges.of(tensor); };
      if (auto wider =
              input.position == 0 ? numeratorRange(op, range, storage, precision) : std::nullopt) {
        ranges.set(input.value, *wider);
      } else if (spec.keepsScale()) {
        if (Type pin = pins.lookup(op->getResult(0)); pin && spec.rule == ScaleRule::Moves)
          pins.try_emplace(input.value, pin);
        if (std::optional<Range> result = ranges.forScale(op->getResult(0)); result && own)
          ranges.set(input.value, own->joined(*result));
      } else if (own && input.role == tfl::Role::Weights && storage == quantization::Storage()) {
        // XNNPACK multiplies by signed values only if their zero point is 0.
        constexpr double kLowestOverHighest = -128.0 / 127;
        ranges.set(input.value, {kLowestOverHighest * own->magnitude(), own->magnitude()});
      } else if (own && (storage.bits == 8 || spec.rule != ScaleRule::Fixed)) {
        auto [low, high] = spec.usefulInput;
        Range useful{std::clamp(own->min, low, high), std::clamp(own->max, low, high)};
        // Limit the narrowing: the quantize kernel converts to 32 bits before it clamps.
        constexpr double kMaxNarrowing = 1 << 14;
        if (own->magnitude() <= kMaxNarrowing * useful.magnitude() || useful.magnitude() == 0)
          ranges.set(input.value, useful);
      }
    }
  }

  /// Returns the tensor's quantized element type, or null if it has no pinned type or usable range.
  Type typeOf(Value tensor, double leastScale = 0) {
    if (Type known = scales.types.lookup(tensor))
      return known;
    Type type = pins.lookup(tensor);
    if (std::optional<Range> range = ranges.of(tensor);
        range && !type && !screen.isTooWide(tensor)) {
      Parameters parameters = quantization::activationParameters(*ranges.forScale(tensor), storage,
                                                                 options.usesFloatScales);
      if (isNearlyZero(recordedRange(tensor).value_or(*range)) && !tfl::isConstant(tensor) &&
          tensor.getDefiningOp())
        screen.warn(tensor,
                    "it was nearly zero in every calibration sample, so its scale is a guess");
      type = typeFor({std::max(parameters.scale, leastScale), parameters.zeroPoint}, tensor);
    }
    if (type && !tfl::isConstant(tensor))
      scales.types[tensor] = type;
    return type;
  }

  /// Returns the tensor's scale. For a constant, this is its symmetric scale in the storage
  /// `stored`.
  std::optional<double> scaleOf(Value tensor, quantization::Storage stored) {
    Type type = tfl::isConstant(tensor) ? nullptr : typeOf(tensor);
    if (auto found = type ? quantization::parametersOf(type) : std::nullopt)
      return found->first.scale;
    if (!tfl::isConstant(tensor))
      return std::nullopt;
    return quantization::symmetricParameters(store.ranges(tensor, std::nullopt).front(), stored)
        .scale;
  }

  Type sharedType(ArrayRef<Value> inputs, Value result) {
    Type first = tfl::isConstant(inputs.front()) ? nullptr : typeOf(inputs.front());
    if (first && llvm::all_of(inputs, [&](Value v) { return scales.types.lookup(v) == first; }))
      return first;
    if (pins.contains(result) || ranges.of(result))
      return typeOf(result);
    Range all;
    Range constants;
    for (Value input : inputs)
      if (tfl::isConstant(input))
        constants = constants.joined(ranges.of(input).value_or(Range()));
      else if (auto own = quantization::parametersOf(typeOf(input)))
        all = all.joined(quantization::representedRange(own->first, own->second));
    // A constant outside the other inputs' range, such as a mask, makes the result's range unknown.
    if (all.joined(constants) != all)
      return nullptr;
    return typeFor(quantization::activationParameters(all, storage), result);
  }

  /// Gives the result a scale no finer than the kernel's largest rescaling factor allows.
  /// `operands` is the scale that the kernel rescales from. Returns the reason on failure, or an
  /// empty string.
  std::string assignFreeScale(tfl::Operator op, Value result, double operands) {
    // Leave a margin, since scales are rounded to f32 later.
    constexpr double kMargin = 1.001;
    constexpr double kMaxCoarsening = 4;
    std::optional<tfl::KernelBound> gain = tfl::kernelBound(op, precision, tfl::Measure::Gain);
    double least = gain ? kMargin * operands / gain->value : 0;
    if (std::optional<Range> range = ranges.of(result);
        gain && range && !pins.contains(result) && !isNearlyZero(*range) &&
        least > kMaxCoarsening * quantization::activationParameters(*range, storage).scale)
      return gain->limit->describe();
    return typeOf(result, least) ? "" : kNoRange.str();
  }

  /// Assigns types to the op's tensors. Returns why the op cannot be quantized, or an empty string.
  std::string assign(tfl::Operator op) {
    ScaleRule rule = ruleOf(op, options);
    const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
    SmallVector<Value, 2> inputs;
    SmallVector<Value, 2> results;
    for (const tfl::OperatorTensor &tensor : floatTensorsOf(op))
      (tensor.isResult ? results : inputs).push_back(tensor.value);
    if (inputs.empty() || (llvm::all_of(inputs, tfl::isConstant) && !spec.keepsScale()))
      return "it only reads constants";
    SmallVector<double, 2> steps;
    for (Value input : inputs) {
      std::optional<double> scale =
          scaleOf(input, spec.weightAxis >= 0 ? quantization::Storage() : storage);
      if (!scale)
        return kNoRange.str();
      steps.push_back(*scale);
    }
    auto range = [&](Value tensor) { return ranges.of(tensor); };
    if (std::string reason = whyTooNearZero(op, range, steps.back(), precision); !reason.empty())
      return reason;

    Type shared =
        spec.keepsScale() && !results.empty() ? sharedType(inputs, results.front()) : nullptr;
    if (spec.keepsScale() && !results.empty() && !shared)
      return kNoRange.str();
    for (Value result : results)
      if (shared)
        scales.types[result] = shared;
      else if (rule == ScaleRule::Fixed)
        scales.types[result] = typeFor(
            quantization::fixedParameters({spec.fixedRange[0], spec.fixedRange[1]}, storage),
            result);
      else if (std::string reason =
                   assignFreeScale(op, result, tfl::scaleBeforeRescaling(rule, steps));
               !reason.empty())
        return reason;
    return "";
  }

  const Options &options;
  quantization::Storage storage;
  std::string precision = precisionOf(options.scheme);
  quantization::WeightStore &store;
  llvm::DenseMap<Value, Type> &pins;
  Scales &scales;
  TensorRanges ranges;
  FloatScreen screen;
  Variables variables;
};

} // namespace

Scales Scales::propagate(ModuleOp module, const Options &options, quantization::WeightStore &store,
                         Given given) {
  Scales scales;
  scales.wholeNumbers = {module, store};
  Propagator(module, options, store, given, scales).run(module);
  return scales;
}

} // namespace tac::quantize
