#include "transforms/quantize/NoiseModel.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layers.h"
#include "transforms/quantize/SecondRounding.h"

using namespace mlir;

namespace tac::quantize {

using quantization::Range;

static constexpr double kSteps8 = 255, kSteps16 = 32767;

static double varianceOf(double step) { return step * step / 12; }

static double stepOf(Type element) {
  auto own = element ? quantization::parametersOf(element) : std::nullopt;
  return own ? own->first.scale : 0;
}

/// Returns the mean squared relative error of some factors. A small factor counts as much as a
/// large one, since it may well scale large values.
static double relativeErrorOf(const quantization::FloatConstant &factors, double step) {
  constexpr size_t kMostSampled = 1024;
  size_t count = std::min(factors.count, kMostSampled);
  double sum = 0;
  for (size_t index = 0; index < count; ++index)
    if (double factor = factors.at(index * factors.count / count); factor != 0)
      sum += std::pow(std::remainder(factor, step) / factor, 2);
  return count == 0 ? 0 : sum / static_cast<double>(count);
}

/// Whether the op's results are among its operands' values, and so are on the same grid.
static bool copiesValues(tfl::Operator op) {
  const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
  return spec.rule == tfl::ScaleRule::Moves ||
         (spec.rule == tfl::ScaleRule::Same && spec.wholeNumbers == tfl::WholeNumbers::Keeps);
}

/// A recurrence can magnify errors without bound, so calibration runs such an op in each scheme.
/// That figure replaces the estimates for the roundings inside the op.
static void useSchemeNoise(tfl::Operator op, Scheme scheme, OpNoise &noise) {
  DictionaryAttr all = LayerRecord::of(op).schemeNoise;
  auto measured = all ? all.getAs<FloatAttr>(nameOf(scheme)) : nullptr;
  if (!measured)
    return;
  // The figure includes the roundings of the op's input and result, which are counted apart.
  constexpr double kLeastShare = 0.25;
  double whole = measured.getValueAsDouble();
  double inside = std::max(whole - noise.operands - noise.results, kLeastShare * whole);
  auto ofWeights = all.getAs<FloatAttr>(nameOf(Scheme::WeightOnly));
  noise.weights = ofWeights ? std::min(ofWeights.getValueAsDouble(), inside) : inside;
  noise.dynamic = inside - noise.weights;
}

NoiseModel::NoiseModel(ModuleOp module, WeightRounder &rounder, const Variables &variables)
    : module(module), rounder(rounder), variables(variables) {
  hasMeasurements =
      module
          .walk([](tfl::Operator op) {
            return WalkResult(failure(llvm::any_of(op->getResults(), MeasuredRounding::of)));
          })
          .wasInterrupted();
}

const NoiseModel::Tensor &NoiseModel::describe(Value tensor) {
  auto [entry, isNew] = tensors.try_emplace(tensor);
  if (isNew)
    entry->second = {MeasuredRounding::of(tensor),
                     !isFloat32(tensor) || producerOf(tensor, "dequantize") ||
                         llvm::all_of(tensor.getUsers(), [](Operation *user) {
                           auto op = dyn_cast<tfl::Operator>(user);
                           return op && op.getBuiltinName() == "quantize";
                         })};
  return entry->second;
}

const EstimatedNoise &NoiseModel::estimates() {
  if (!estimated)
    estimated.emplace(module, hasMeasurements ? nullptr : &rounder.store);
  return *estimated;
}

double NoiseModel::powerOf(Value tensor) {
  const std::optional<MeasuredRounding> &measured = describe(tensor).measured;
  return measured ? measured->meanSquare : estimates().powerOf(tensor);
}

double NoiseModel::gainOf(Value tensor) {
  if (const std::optional<MeasuredRounding> &own = describe(tensor).measured)
    return own->int16 >= 0 ? own->int16 / varianceOf(own->range.magnitude() / kSteps16)
                           : own->int8 / varianceOf(own->range.joined({}).width() / kSteps8);
  double power = powerOf(tensor);
  return power > 0 ? estimates().roundingGainOf(tensor) / power : 0;
}

double NoiseModel::relativeGainOf(Value tensor) {
  return describe(tensor).measured ? gainOf(tensor) * powerOf(tensor) : estimates().gainOf(tensor);
}

double NoiseModel::weightGainOf(tfl::Operator op) {
  FloatAttr measured = LayerRecord::of(op).weightGain;
  return measured ? measured.getValueAsDouble() : relativeGainOf(op->getResult(0));
}

double NoiseModel::inputGainOf(tfl::Operator op) {
  FloatAttr measured = LayerRecord::of(op).inputGain;
  return measured ? measured.getValueAsDouble() : relativeGainOf(op->getResult(0));
}

double NoiseModel::ofLayerInput(const Layer &layer, double variance) {
  if (rounder.statisticsOf(layer.op))
    return inputGainOf(layer.op) *
           quantization::relativeError(rounder.inputRatiosOf(layer), variance);
  double power = powerOf(layer.input->get());
  return power > 0 ? inputGainOf(layer.op) * std::min(variance / power, 1.0) : 0;
}

/// Returns the noise if all readers of the tensor see it rounded to `element`.
double NoiseModel::ofRounding(Value tensor, Type element) {
  Tensor known = describe(tensor);
  auto grid = quantization::parametersOf(element);
  if (!grid || known.isRoundedAlready)
    return 0;
  double step = grid->first.scale;
  if (const std::optional<MeasuredRounding> &own = known.measured; own && grid->second.bits == 8) {
    auto scaled = [&](double noise, Range range) {
      return std::min(noise * std::pow(step * kSteps8 / range.joined({}).width(), 2),
                      std::max(noise, 1.0));
    };
    // A step between the two was not measured, and is taken to be no better than clipping.
    double plain = scaled(own->int8, own->range);
    return own->clipped && step * kSteps8 < 1.05 * own->clipped->joined({}).width()
               ? scaled(own->clippedInt8, *own->clipped)
               : std::max(plain, own->clippedInt8);
  }
  if (known.measured || !hasMeasurements)
    return std::min(gainOf(tensor) * varianceOf(step), 1.0);
  // The tensor is newer than the measurements. Its readers may tell.
  double sum = 0;
  for (OpOperand &use : tensor.getUses()) {
    std::optional<Layer> layer = Layer::of(use.getOwner());
    if (!layer || layer->input != &use)
      return std::min(gainOf(tensor) * varianceOf(step), 1.0);
    sum += ofLayerInput(*layer, varianceOf(step));
  }
  return sum;
}

/// Returns the noise if only this reader sees the tensor rounded.
double NoiseModel::ofReading(OpOperand &use, Type element) {
  Operation *reader = use.getOwner();
  if (reader->hasTrait<tfl::trait::ReadsShapeOnly>())
    return 0;
  double whole = ofRounding(use.get(), element);
  if (use.get().hasOneUse() || whole == 0)
    return whole;
  if (std::optional<Layer> layer = Layer::of(reader); layer && layer->input == &use)
    return std::min(whole, ofLayerInput(*layer, varianceOf(stepOf(element))));
  auto op = dyn_cast<tfl::Operator>(reader);
  if (!op || !copiesValues(op) || !hasMeasurements || accessesVariable(op))
    return whole;
  double ofResults = 0;
  for (Value result : op->getResults())
    ofResults += ofRounding(result, element);
  return std::min(whole, ofResults);
}

double NoiseModel::ofTable(tfl::Operator lookup, OpOperand &table,
                           quantization::WeightError error) {
  Value result = lookup->getResult(0);
  // The rows that are looked up may have larger outliers than most. Calibration has rounded those
  // to 8 bits, and any other format's noise is in proportion to its error on the whole table.
  if (FloatAttr measured = LayerRecord::of(lookup).constantNoise) {
    Type byRow = rounder.typeOf(table.get(), 0, {Scheme::Dynamic});
    double probed = rounder.round(table, byRow, Effort::Draft).error.meanSquare;
    return measured.getValueAsDouble() * (probed == 0 ? 1 : error.meanSquare / probed);
  }
  if (describe(result).measured)
    return gainOf(result) * error.meanSquare;
  // The error in an angle or an exponent does not shrink with its share of the value.
  bool isAbsolute = llvm::any_of(result.getUsers(),
                                 llvm::IsaPred<tfl::SinOp, tfl::CosOp, tfl::ExpOp, tfl::SoftmaxOp>);
  return weightGainOf(lookup) *
         std::max(error.relative + error.shift, isAbsolute ? std::min(error.meanSquare, 1.0) : 0);
}

/// A model's raw features may have any units, and a large one then has small weights. With no
/// statistics to tell, each is taken to matter equally. Returns the relative error that follows.
double NoiseModel::ofUnevenFeatures(tfl::Operator op, Value weights,
                                    quantization::WeightError error) {
  if (hasMeasurements || !isa<tfl::FullyConnectedOp>(*op) ||
      !isa<BlockArgument>(op->getOperand(0)) || weights != op->getOperand(1))
    return 0;
  // The largest of a column's weights is about this many times their typical size.
  constexpr double kPeak = 2.5;
  double sum = 0, count = 0;
  for (const Range &column : rounder.store.ranges(weights, 1))
    if (double typical = column.magnitude() / kPeak; typical > 0) {
      sum += std::min(error.meanSquare / (typical * typical), 1.0);
      ++count;
    }
  return count == 0 ? 0 : sum / count;
}

/// Returns the noise of rounding a constant that a variable holds. An initial value that computed
/// ones replace does not count.
double NoiseModel::ofStoredConstant(const Variable &variable, Value constant, Type element) {
  if (!llvm::all_of(variable.writtenValues(), tfl::isConstant) ||
      rounder.store.ranges(constant, std::nullopt).front().magnitude() == 0)
    return 0;
  double noise = 0;
  for (Operation *read : variable.reads)
    noise += ofRounding(accessedValue(read), element);
  return noise;
}

double NoiseModel::ofConstant(tfl::Operator op, const OpFormat &format, OpOperand &use) {
  const ConvertedOperand &own = format.operands[use.getOperandNumber()];
  if (const Variable *variable = variables.of(op))
    return ofStoredConstant(*variable, use.get(), own.element);
  if (op->getNumResults() == 0 ||
      op.getFacts().operandRole(use.getOperandNumber()) == tfl::Role::Bias)
    return 0;
  Value result = op->getResult(0);
  if (format.isLookup && own.error.meanSquare > 0)
    return ofTable(op, use, own.error);
  if (own.error.relative > 0)
    return weightGainOf(op) * std::max(own.error.relative + own.error.shift,
                                       ofUnevenFeatures(op, use.get(), own.error));
  // Other constants are rounded like data. A single value is exact on a scale of its own.
  double step = stepOf(own.element);
  bool hasOwnScale = !op.getQuantizationSpec().keepsScale();
  if (step == 0 || tfl::elementCount(use.get()) <= 1 || Layer::of(op) ||
      tfl::isQuantized(tfl::constantSource(use.get())->getResult(0)))
    return 0;
  if (FloatAttr measured = LayerRecord::of(op).constantNoise)
    return measured.getValueAsDouble() * (quantization::weightStorageOf(own.element).bits == 8
                                              ? 1
                                              : std::pow(kSteps8 / kSteps16, 2));
  if (!hasOwnScale || op.getQuantizationSpec().rule == tfl::ScaleRule::Linear) {
    double share = hasOwnScale ? 1 : tfl::elementCount(use.get()) / tfl::elementCount(result);
    return std::min(gainOf(result) * varianceOf(step) * std::fmin(share, 1), 1.0);
  }
  return relativeGainOf(result) * relativeErrorOf(*rounder.store.floats(use.get()), step);
}

double NoiseModel::ofDynamicInput(tfl::Operator op) {
  // A convolution finds one range for a whole sample, which is a little narrower than that of all.
  constexpr double kShareOfRange = 0.8;
  std::optional<Layer> layer = Layer::of(op);
  if (!layer)
    return relativeGainOf(op->getResult(0)) * estimates().dynamicError();
  const quantization::ChannelStatistics *input = rounder.statisticsOf(op);
  if (Value data = layer->input->get(); !input) {
    bool isAmplified = !hasMeasurements && data.hasOneUse();
    return std::max(inputGainOf(op), isAmplified ? estimates().roundingGainOf(data) : 0) *
           estimates().dynamicError();
  }
  if (op.getBuiltinName() == "fully_connected")
    return ofLayerInput(*layer, input->squaredRowStep() / 12);
  Range range = input->range();
  Type element = quantization::typeOf(
      quantization::affineParameters({kShareOfRange * range.min, kShareOfRange * range.max}, {}),
      {}, op.getContext());
  return ofReading(*layer->input, element);
}

OpNoise NoiseModel::of(tfl::Operator op, const OpFormat &format) {
  OpNoise noise;
  if (format.numberFormat.scheme == Scheme::Float)
    return noise;
  noise.weights = secondRoundingNoise(op, format, rounder.store);
  for (auto [use, own] : llvm::zip_equal(op->getOpOperands(), format.operands))
    if (own.values && !tfl::isQuantized(tfl::constantSource(use.get())->getResult(0)))
      noise.weights += ofConstant(op, format, use);
    else if (own.element && !own.values && !tfl::isVariable(use.get()))
      noise.operands += ofReading(use, own.element);
  if (format.numberFormat.scheme == Scheme::Dynamic && !format.isLookup)
    noise.dynamic = ofDynamicInput(op);
  if (format.hasQuantizedData() && !copiesValues(op))
    for (auto [result, element] : llvm::zip_equal(op->getResults(), format.results))
      noise.results += element ? ofRounding(result, element) : 0;
  useSchemeNoise(op, format.numberFormat.scheme, noise);
  return noise;
}

Type NoiseModel::interfaceTypeOf(Value tensor) const {
  std::optional<quantization::Storage> storage = rounder.options.interface;
  std::optional<Range> range = storage ? recordedRange(tensor) : std::nullopt;
  if (range && storage->bits > 8)
    range = paddedRange(tensor, *range);
  return range ? quantization::typeOf(quantization::activationParameters(*range, *storage),
                                      *storage, tensor.getContext())
               : nullptr;
}

/// Returns the noise of converting a tensor, which is written in `written` or else in float, for
/// the readers that need another grid.
double NoiseModel::ofTensor(Value tensor, Type written,
                            function_ref<const OpFormat *(Operation *)> formatOf) {
  llvm::SmallDenseMap<Type, double, 2> sums;
  SmallVector<Type, 2> order;
  for (OpOperand &use : tensor.getUses()) {
    const OpFormat *reader = formatOf(use.getOwner());
    Type element = reader ? reader->operands[use.getOperandNumber()].element : nullptr;
    if (isa<func::ReturnOp>(use.getOwner()))
      element = interfaceTypeOf(tensor);
    // A step that is finer, or much the same, loses little more.
    if (!element || stepOf(element) < 1.01 * stepOf(written))
      continue;
    if (!sums.contains(element))
      order.push_back(element);
    sums[element] += ofReading(use, element);
  }
  double noise = 0;
  for (Type element : order)
    noise += std::min(sums[element], ofRounding(tensor, element));
  return noise;
}

double NoiseModel::total(function_ref<const OpFormat *(Operation *)> formatOf) {
  double noise = 0;
  module.walk([&](Operation *any) {
    if (auto function = dyn_cast<func::FuncOp>(any); function && !function.isExternal())
      for (Value input : function.getArguments()) {
        Type written = interfaceTypeOf(input);
        noise += (written ? ofRounding(input, written) : 0) + ofTensor(input, written, formatOf);
      }
    auto op = dyn_cast<tfl::Operator>(any);
    if (!op || tfl::expandsConstant(op))
      return;
    const OpFormat *format = formatOf(op);
    if (format)
      noise += format->noise.weights + format->noise.dynamic + format->noise.results;
    for (OpResult result : op->getResults()) {
      bool isRounded = format && format->hasQuantizedData();
      noise += ofTensor(result, isRounded ? format->results[result.getResultNumber()] : nullptr,
                        formatOf);
    }
  });
  return noise;
}

} // namespace tac::quantize
