// An 8-bit activation function has only 256 inputs. So its float decomposition is evaluated on all
// of them, which gives the exact range of each new tensor. The same evaluation with rounding then
// shows whether the quantized ops are accurate enough to be used.
#include "transforms/rewrites/QuantizedActivations.h"

#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Conversion.h"
#include "dialect/ops/Elementwise.h"
#include "quantization/Parameters.h"
#include "transforms/rewrites/Patterns.h"
#include "transforms/simplify/ScalarFunctions.h"
#include "transforms/simplify/StoredConstants.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

#include <cfloat>

using namespace mlir;

namespace tac::rewrites {

namespace {

using quantization::Parameters;
using quantization::Range;
using quantization::Storage;
using Samples = std::vector<double>;

Range rangeOf(ArrayRef<double> samples) {
  return {*llvm::min_element(samples), *llvm::max_element(samples)};
}

class QuantizedDecomposition {
public:
  QuantizedDecomposition(tfl::Operator op, Parameters input, Parameters result, Storage storage)
      : op(op), input(input), result(result), storage(storage) {}

  /// Decomposes a float copy of the op, and checks that the quantized form is accurate.
  LogicalResult plan(const Rewrite &rewrite) {
    std::optional<ScalarFunction> whole = scalarFunctionOf(op);
    tfl::Operator twin = whole ? createFloatTwin() : nullptr;
    decomposed = twin ? rewrite.restate(twin) : nullptr;
    if (!whole || !decomposed)
      return failure();
    decomposed->tidy();
    steps = decomposed->newOps(0);
    last = decomposed->newResults(0).front();
    if (steps.empty() || !llvm::all_of(steps, [&](tfl::Operator s) { return evaluate(s); }))
      return failure();
    for (tfl::Operator step : llvm::reverse(steps))
      chooseParameters(step);
    if (parameters.lookup(last) != result)
      return failure();

    // One quantized op is off by half a step at most, and by 0.3 in the mean.
    constexpr double kMaxSteps = 3;
    constexpr double kMeanSteps = 1;
    Samples wanted = apply(*whole, twin, [&](Value operand) { return exact.at(operand); });
    Samples got = simulate();
    Range representable = quantization::representedRange(result, storage);
    double squares = 0;
    for (auto [want, own] : llvm::zip_equal(wanted, got)) {
      double error = (own - std::clamp(want, representable.min, representable.max)) / result.scale;
      if (!(std::abs(error) <= kMaxSteps))
        return failure();
      squares += error * error;
    }
    return success(squares <= kMeanSteps * kMeanSteps * static_cast<double>(got.size()));
  }

  void build(Restatement &out) {
    Shape shape = out.shapeOf(op->getResult(0));
    IRMapping built = originals;
    for (tfl::Operator step : steps) {
      auto operands = llvm::map_to_vector<2>(step->getOperands(), [&](Value operand) {
        Parameters wanted = parametersFor(step, operand);
        if (!built.contains(operand))
          return out.splat(stored(exact.at(operand).front(), wanted), {}, typeOf(wanted));
        Value own = built.lookup(operand);
        if (wanted == parameters.at(operand))
          return own;
        own = out.create<tfl::QuantizeOp>(out.shapeOf(own), typeOf(wanted), own, /*qtype=*/nullptr);
        own.getDefiningOp<tfl::QuantizeOp>().setQtype(own.getType());
        return own;
      });
      built.map(step->getResult(0),
                out.addLike(step, operands, shape, typeOf(parameters.at(step->getResult(0)))));
    }
    out.replace(op->getResult(0), built.lookup(last));
  }

private:
  /// Builds the op in float, and records the values to try for its operands.
  tfl::Operator createFloatTwin() {
    OpBuilder builder(op.getContext());
    builder.setInsertionPointToEnd(&scratch);
    auto inFloat = [&](Value tensor) {
      return RankedTensorType::get(tfl::storedShape(tensor), builder.getF32Type());
    };
    // The second operand is the slopes of a `prelu`. The extremes give the largest errors.
    Samples slopes = {0};
    if (op->getNumOperands() == 2) {
      std::optional<Samples> all = simplify::realValuesOf(op->getOperand(1), SIZE_MAX);
      if (!all || all->empty())
        return nullptr;
      slopes = {rangeOf(*all).min, rangeOf(*all).max};
    }
    SmallVector<Value, 2> operands;
    for (Value operand : op->getOperands()) {
      auto own = quantization::parametersOf(operand.getType());
      if (!own || own->second != storage)
        return nullptr;
      Value standIn = operands.emplace_back(scratch.addArgument(inFloat(operand), op.getLoc()));
      originals.map(standIn, operand);
      parameters[standIn] = own->first;
      for (double slope : slopes)
        for (int64_t level = storage.least(); level <= storage.most(); ++level)
          exact[standIn].push_back(
              operands.size() == 2 ? slope
                                   : input.scale * static_cast<double>(level - input.zeroPoint));
    }
    Operation *twin = builder.clone(*op);
    twin->setDiscardableAttrs(builder.getDictionaryAttr({}));
    twin->setOperands(operands);
    twin->getResult(0).setType(inFloat(op->getResult(0)));
    return cast<tfl::Operator>(twin);
  }

  static Samples apply(const ScalarFunction &function, Operation *step,
                       function_ref<Samples(Value)> samplesOf) {
    Samples a = samplesOf(step->getOperand(0));
    Samples b = samplesOf(step->getOperands().back());
    Samples results(std::max(a.size(), b.size()));
    for (auto [index, value] : llvm::enumerate(results))
      value = function(a[index % a.size()], b[index % b.size()]);
    return results;
  }

  /// Evaluates a step in float. Returns false unless it has a quantized, elementwise kernel.
  bool evaluate(tfl::Operator step) {
    std::optional<ScalarFunction> function = scalarFunctionOf(step);
    const tfl::QuantizationSpec &spec = step.getQuantizationSpec();
    if (!function || spec.rule == tfl::ScaleRule::Reads || spec.rule == tfl::ScaleRule::Singular ||
        !llvm::is_contained(llvm::split(spec.types, ' '), storage.isSigned ? "i8" : "u8") ||
        tfl::storedShape(step->getResult(0)) != tfl::storedShape(op->getResult(0)))
      return false;
    for (Value operand : step->getOperands()) {
      if (exact.contains(operand))
        continue;
      std::optional<Samples> scalar = simplify::realValuesOf(operand, 1);
      if (!scalar || scalar->size() != 1 || !std::isfinite(scalar->front()))
        return false;
      parameters[operand] = quantization::activationParameters(rangeOf(*scalar), storage);
      exact[operand] = *scalar;
    }
    Samples values = apply(*function, step, [&](Value operand) { return exact.at(operand); });
    exact[step->getResult(0)] = values;
    return llvm::all_of(values, [](double value) { return std::abs(value) < FLT_MAX; });
  }

  /// Chooses the scale of a step's result. Those of its users' results are known.
  void chooseParameters(tfl::Operator step) {
    Value own = step->getResult(0);
    const tfl::QuantizationSpec &spec = step.getQuantizationSpec();
    auto user = own.hasOneUse() ? dyn_cast<tfl::Operator>(*own.user_begin()) : nullptr;
    Range range = rangeOf(exact.at(own));
    if (user) {
      auto [low, high] = user.getQuantizationSpec().usefulInput;
      range = {std::clamp(range.min, low, high), std::clamp(range.max, low, high)};
    }
    Parameters chosen = quantization::activationParameters(range, storage);
    if (spec.rule == tfl::ScaleRule::Fixed)
      chosen = quantization::fixedParameters({spec.fixedRange[0], spec.fixedRange[1]}, storage);
    else if (own == last)
      chosen = result;
    else if (user && user.getQuantizationSpec().keepsScale())
      chosen = parameters.at(user->getResult(0));
    parameters[own] = chosen;
  }

  Parameters parametersFor(tfl::Operator step, Value operand) const {
    return parameters.at(step.getQuantizationSpec().keepsScale() ? step->getResult(0) : operand);
  }

  double stored(double value, Parameters own) const {
    return std::clamp(std::round(value / own.scale) + static_cast<double>(own.zeroPoint),
                      static_cast<double>(storage.least()), static_cast<double>(storage.most()));
  }

  Samples rounded(Samples values, Parameters own) const {
    for (double &value : values)
      value = own.scale * (stored(value, own) - static_cast<double>(own.zeroPoint));
    return values;
  }

  /// Returns what the quantized steps compute.
  Samples simulate() const {
    DenseMap<Value, Samples> values = exact;
    for (tfl::Operator step : steps) {
      auto operandOf = [&](Value x) { return rounded(values.at(x), parametersFor(step, x)); };
      if (std::optional<ScalarFunction> function = scalarFunctionOf(step))
        values[step->getResult(0)] =
            rounded(apply(*function, step, operandOf), parameters.at(step->getResult(0)));
    }
    return values.at(last);
  }

  Type typeOf(Parameters own) { return quantization::typeOf(own, storage, op.getContext()); }

  tfl::Operator op;
  Parameters input, result;
  Storage storage;
  /// Holds the float copy of the op. It must outlive `decomposed`, whose ops use its arguments.
  Block scratch;
  std::unique_ptr<Restatement> decomposed;
  SmallVector<tfl::Operator> steps;
  Value last;
  /// Maps the operands of the float copy to those of the op.
  IRMapping originals;
  /// For each float tensor, its value for each input, and its scale.
  DenseMap<Value, Samples> exact;
  DenseMap<Value, Parameters> parameters;
};

LogicalResult buildQuantized(const Rewrite &rewrite, tfl::Operator op, Restatement &out) {
  if (!op->hasAttr(tfl::kNewlyQuantized) || op->getNumResults() != 1 || op->getNumOperands() == 0)
    return failure();
  auto input = quantization::parametersOf(op->getOperand(0).getType());
  auto result = quantization::parametersOf(op->getResult(0).getType());
  if (!input || !result || input->second != result->second || input->second.bits != 8)
    return failure();
  QuantizedDecomposition decomposition(op, input->first, result->first, input->second);
  if (failed(decomposition.plan(rewrite)))
    return out.decline("its ops would not be accurate in 8 bits");
  decomposition.build(out);
  return success();
}

/// gelu(x) -> x * logistic(1.702 * x), or with the cubic logit of the tanh form
template <bool kIsCubic>
LogicalResult approximateGeluByLogistic(tfl::GeluOp op, Restatement &out) {
  Value x = op.getInput();
  Shape shape = out.shapeOf(x);
  Type real = getElementTypeOrSelf(x);
  auto times = [&](Value a, Value b) { return out.create<tfl::MulOp>(shape, real, a, b, "NONE"); };
  // The coefficients are from Hendrycks and Gimpel, "Gaussian error linear units" (2016).
  Value slope = out.splat(kIsCubic ? 1.595769 : 1.702, {}, real);
  if (kIsCubic)
    slope = out.create<tfl::AddOp>(shape, real, times(times(x, x), out.splat(0.0713548, {}, real)),
                                   slope, "NONE", /*pot_scale_int16=*/nullptr);
  out.replace(op, times(x, out.create<tfl::LogisticOp>(shape, real, times(x, slope))));
  return success();
}

/// gelu(x) -> x * logistic(p(x)), for the simplest p that is accurate at the op's scales
LogicalResult quantizedGeluToLogistic(tfl::GeluOp op, Restatement &out) {
  return success(
      succeeded(buildQuantized(rewriteOf("linear", approximateGeluByLogistic<false>), op, out)) ||
      succeeded(buildQuantized(rewriteOf("cubic", approximateGeluByLogistic<true>), op, out)));
}

} // namespace

Rewrite alsoBeforeQuantization(Rewrite rewrite) {
  rewrite.build = [inner = rewrite](tfl::Operator op, Restatement &out) {
    // A decomposition may also be written for quantized tensors.
    if (!op->hasAttr(tfl::kNewlyQuantized) || inner.restate(op, out.context()))
      return inner.build(op, out);
    return buildQuantized(inner, op, out);
  };
  return rewrite;
}

// quantized_gelu_to_logistic: For an 8-bit `gelu` that the same run has quantized. Any such
// activation function can also take the decompositions of its float form. The new ops are evaluated
// on all 256 inputs, and used only if they are within three steps of the true function, and within
// one in the root mean square.
std::vector<Rewrite> activationRewrites() {
  Rewrite gelu = rewriteOf("quantized_gelu_to_logistic", quantizedGeluToLogistic);
  gelu.changesKinds = true;
  return {gelu};
}

} // namespace tac::rewrites
