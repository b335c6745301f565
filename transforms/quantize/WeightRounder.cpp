#include "transforms/quantize/WeightRounder.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "transforms/quantize/Measurements.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::quantize {

using quantization::ChannelStatistics;
using quantization::FloatConstant;
using quantization::InputModel;
using quantization::Parameters;
using quantization::Storage;
using quantization::WeightSample;

/// Errors are measured on about one weight in this many.
static constexpr size_t kThinning = 64;
/// Clipping and compensation take time, and rely on the samples. Each must leave at most this share
/// of the error.
static constexpr double kWorthFitting = 0.85;

static bool wasQuantized(Value constant) {
  return tfl::isQuantized(tfl::constantSource(constant)->getResult(0));
}

/// Returns values that take no memory, and break no kernel's limit on weights or on scales.
static ElementsAttr standIn(ArrayRef<int64_t> shape, Type element) {
  Builder builder(element.getContext());
  return DenseElementsAttr::get(RankedTensorType::get(shape, element),
                                Attribute(isa<FloatType>(element) ? builder.getOneAttr(element)
                                                                  : builder.getZeroAttr(element)));
}

WeightRounder::WeightRounder(ModuleOp module, const Options &options,
                             quantization::WeightStore &store)
    : options(options), store(store), readers(module), module(module) {}

const ChannelStatistics *WeightRounder::statisticsOf(Operation *op) {
  if (!op || !op->getDiscardableAttr(tfl::kLayerStatistics))
    return nullptr;
  auto [entry, isNew] = statistics.try_emplace(op);
  if (!isNew)
    return entry->second.get();
  std::optional<Layer> layer = Layer::of(op);
  const FloatConstant *weights = layer ? store.floats(layer->weights->get()) : nullptr;
  std::optional<ChannelStatistics> own = LayerRecord::of(op).statistics();
  if (own && weights && layer->axis() && weights->shape.size() > 1 && weights->count > 0 &&
      std::cmp_equal(weights->shape.back(), own->channels()))
    entry->second = std::make_unique<ChannelStatistics>(std::move(*own));
  return entry->second.get();
}

InputModel WeightRounder::inputOf(Operation *op) {
  // Each result of a depthwise convolution has one input channel, whose size makes no difference.
  std::optional<Layer> layer = Layer::of(op);
  return {layer && !layer->isDepthwise() ? statisticsOf(op) : nullptr};
}

ArrayRef<float> WeightRounder::inputRatiosOf(const Layer &layer) {
  auto [entry, isNew] = ratios.try_emplace(layer.op);
  if (isNew)
    entry->second = layer.isDepthwise()
                        ? quantization::depthwiseRatios(*statisticsOf(layer.op))
                        : WeightSample(*store.floats(layer.weights->get()), 0, kThinning)
                              .inputRatios(inputOf(layer.op));
  return entry->second;
}

/// Returns the layer to whose input the weights may be fitted. All their readers get the same
/// values, so that they are stored once.
Operation *WeightRounder::fittedLayerOf(Value weights) {
  Operation *layer = wasQuantized(weights) ? nullptr : readers.soleLayerOf(weights);
  const ChannelStatistics *own = inputOf(layer).statistics;
  return own && own->isRepresentative() ? layer : nullptr;
}

bool WeightRounder::gainsFromClipping(Value weights, ArrayRef<Parameters> plain, Storage storage) {
  InputModel input = inputOf(fittedLayerOf(weights));
  if (!input.statistics && storage.bits == 8)
    return false;
  WeightSample sample(*store.floats(weights), 0, kThinning);
  quantization::Grid clipped{storage, quantization::clippingScales(sample.rows(), storage, input)};
  return sample.measure(clipped, input).relative <
         kWorthFitting * sample.measure(sample.partOf(storage, plain), input).relative;
}

Type exactTypeOf(Value constant, Storage storage) {
  auto own = quantization::parametersOf(tfl::constantSource(constant)->getResult(0).getType());
  if (!own || own->second.bits != 8 || storage.bits != 8)
    return nullptr;
  return quantization::typeOf(quantization::recast(own->first, own->second, storage), storage,
                              constant.getContext());
}

Type WeightRounder::typeOf(Value weights, std::optional<size_t> axis, NumberFormat format) {
  Storage storage{format.weightBits, format.scheme != Scheme::Uint8};
  bool isSymmetric = storage.isSigned && !format.isAsymmetric;
  // Already quantized weights keep their scales and zero points if the kernel supports them.
  Value source = tfl::constantSource(weights)->getResult(0);
  Type own = getElementTypeOrSelf(source);
  auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(own);
  if (perAxis && axis == perAxis.getQuantizedDimension() && storage == Storage() &&
      tfl::elementOf(own) == tfl::Element::I8 && !tfl::firstNonZeroZeroPoint(source))
    return own;
  Type exact = exactTypeOf(weights, storage);
  Parameters grid = exact ? quantization::channelsOf(exact).front() : Parameters{0, 0};
  if (exact && (!isSymmetric || grid.zeroPoint == 0))
    return exact;

  auto choose = isSymmetric ? quantization::symmetricParameters : quantization::affineParameters;
  Storage used{storage.bits, storage.isSigned, /*isNarrow=*/storage.bits == 8};
  auto channels = llvm::map_to_vector(store.ranges(weights, axis), [&](quantization::Range range) {
    Parameters fresh = choose(range, used, options.usesFloatScales);
    // Keep the old scale if the channel fits it with a zero point of 0, since that is lossless.
    return fresh.scale <= grid.scale * (1 + 1e-6) ? Parameters{grid.scale, 0} : fresh;
  });
  if (isSymmetric && axis == 0 && store.floats(weights)->count > 0 && !wasQuantized(weights)) {
    auto [entry, isNew] = clippedTypes.try_emplace({store.keyOf(weights), storage.bits});
    if (isNew && gainsFromClipping(weights, channels, used))
      entry->second = quantization::typeOf(
          quantization::clippingScales(quantization::rowsOf(*store.floats(weights)), used,
                                       inputOf(fittedLayerOf(weights))),
          0, storage, weights.getContext());
    if (entry->second)
      return entry->second;
  }
  return quantization::typeOf(channels, static_cast<int>(axis.value_or(0)), storage,
                              weights.getContext());
}

const WeightRounder::Verdict &WeightRounder::measure(OpOperand &weights, Type element,
                                                     int blockSize) {
  auto [entry, isNew] = verdicts.try_emplace({&weights, element, blockSize});
  Verdict &verdict = entry->second;
  const FloatConstant &values = *store.floats(weights.get());
  if (!isNew || values.count == 0)
    return verdict;
  Operation *fitted = fittedLayerOf(weights.get());
  Operation *reader = fitted ? fitted : weights.getOwner();
  SmallVector<Parameters, 1> channels = quantization::channelsOf(element);
  std::optional<Layer> layer = Layer::of(reader);
  std::optional<size_t> axis = layer ? layer->axis() : std::nullopt;
  if (channels.size() > 1)
    axis = tfl::affineOf(element).axis;
  // With one scale for all, the channels' errors differ more. With no statistics, less is at stake.
  size_t thinning = channels.size() == 1 ? kThinning / 8 : kThinning;
  WeightSample sample(values, axis < values.shape.size() ? axis : std::nullopt,
                      fitted ? thinning : 4 * thinning);
  InputModel input = inputOf(reader);
  Storage storage = quantization::weightStorageOf(element);
  quantization::Grid grid = blockSize != 0
                                ? quantization::blockGrid(sample.rows(), storage, blockSize, input)
                                : sample.partOf(storage, channels);
  verdict.error = sample.measure(grid, input);
  if (!fitted)
    return verdict;

  if (!std::exchange(hasFactored, true)) {
    SmallVector<const ChannelStatistics *> all;
    module.walk([&](tfl::Operator op) {
      if (const ChannelStatistics *own = statisticsOf(op))
        all.push_back(own);
    });
    store.factor(all);
  }
  input.correlations = store.correlationsOf(*input.statistics);
  if (!input.correlations)
    return verdict;
  // The error is measured on the very correlations that it was fitted to. Other data differs.
  constexpr double kLostOnOtherData = 0.15;
  quantization::WeightError better = sample.measure(grid, input);
  if (better.relative < kWorthFitting * verdict.error.relative) {
    better.relative = std::lerp(better.relative, verdict.error.relative, kLostOnOtherData);
    verdict = {better, /*compensates=*/true};
  }
  return verdict;
}

ConvertedOperand WeightRounder::fit(OpOperand &weights, Type element, int blockSize,
                                    Effort effort) {
  Verdict verdict = measure(weights, element, blockSize);
  ConvertedOperand result{.element = element, .error = verdict.error};
  bool needsFitting = verdict.compensates || blockSize != 0;
  result.isDraft = needsFitting && effort == Effort::Draft;
  Operation *layer = fittedLayerOf(weights.get());
  // Fitting also gives the shifts, which are found by other means for 8 bits only.
  bool needsShifts = layer && quantization::weightStorageOf(element).bits != 8;
  if (!result.isDraft && (needsFitting || needsShifts)) {
    InputModel input = inputOf(layer);
    if (verdict.compensates)
      input.correlations = store.correlationsOf(*input.statistics);
    const auto &fitted = store.fit(weights.get(), element, blockSize, input,
                                   layer ? layer->getAttr(tfl::kLayerStatistics) : nullptr);
    result.values = fitted.values;
    result.blockScales = fitted.scales;
    result.shifts = layer == weights.getOwner() ? ArrayRef(fitted.shifts) : ArrayRef<float>();
  } else if (blockSize == 0) {
    result.values = store.convert(weights.get(), element, /*isNarrow=*/true);
  } else {
    ArrayRef<int64_t> shape = store.floats(weights.get())->shape;
    Builder builder(element.getContext());
    result.values = standIn(shape, builder.getIntegerType(4));
    result.blockScales = standIn({shape[0], shape[1] / blockSize}, builder.getF16Type());
  }
  return result;
}

ConvertedOperand WeightRounder::round(OpOperand &weights, Type element, Effort effort) {
  return fit(weights, element, 0, effort);
}

ConvertedOperand WeightRounder::roundInBlocks(OpOperand &weights, NumberFormat format,
                                              Effort effort) {
  Builder builder(weights.getOwner());
  Storage storage{format.weightBits};
  Type element = quant::AnyQuantizedType::get(
      quant::QuantizationFlags::Signed, builder.getIntegerType(storage.bits), builder.getF32Type(),
      storage.least(), storage.most());
  return fit(weights, element, format.blockSize, effort);
}

ConvertedOperand WeightRounder::toHalves(Value constant, Effort effort) {
  // The mean squared relative error of rounding to 11 significant bits.
  constexpr double kRelativeError = 4.3e-8;
  Type half = Float16Type::get(constant.getContext());
  const FloatConstant &values = *store.floats(constant);
  constexpr size_t kQuickToConvert = 1 << 12;
  bool isDraft = effort == Effort::Draft && values.count > kQuickToConvert;
  return {.element = half,
          .values = isDraft ? standIn(values.shape, half) : store.convert(constant, half),
          .isExpanded = true,
          .isDraft = isDraft,
          .error = {.relative = kRelativeError}};
}

std::optional<FloatConstant> WeightRounder::correctedBias(const Layer &layer,
                                                          ConvertedOperand &weights) {
  const FloatConstant *exact = store.floats(layer.weights->get());
  const FloatConstant *bias = layer.biasValue() ? store.floats(layer.biasValue()) : nullptr;
  std::optional<size_t> axis = layer.axis();
  if (!options.correctsBias || !exact || !bias || !axis || *axis >= exact->shape.size() ||
      std::cmp_not_equal(exact->shape[*axis], bias->count))
    return std::nullopt;
  ArrayRef<float> means;
  if (DenseF32ArrayAttr recorded = tfl::factsOf(layer.input->get()).channelMeans)
    means = recorded;
  else if (const ChannelStatistics *own = statisticsOf(layer.op))
    means = own->means;
  Storage storage = quantization::weightStorageOf(weights.element);
  if (std::cmp_not_equal(means.size(), exact->shape.back()) ||
      (storage.bits != 8 && fittedLayerOf(layer.weights->get()) != layer.op))
    return std::nullopt;
  weights.error.shift = 0;
  if (weights.isDraft)
    return std::nullopt;

  FloatConstant corrected{bias->shape, bias->count};
  corrected.expanded = storage.bits == 8 ? store.shiftsOf(layer.weights->get(), *axis,
                                                          weights.values, weights.element, means)
                                         : weights.shifts;
  for (auto [index, shift] : llvm::enumerate(corrected.expanded))
    shift = bias->at(index) - shift;
  return corrected;
}

} // namespace tac::quantize
