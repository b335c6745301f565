// Computes an op's quantized format. Activation types come from scale propagation. Weight scales
// come from the weights' ranges, and are raised if the bias would overflow. The bias scale is the
// product of the input and weight scales.
#include "transforms/quantize/OpFormat.h"

#include "dialect/Constants.h"
#include "dialect/KernelLimits.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "transforms/rewrites/Rewrite.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::quantize {

using quantization::FloatConstant;
using quantization::Parameters;
using quantization::Storage;

static SmallVector<Parameters, 1> channelsOf(Type element) {
  tfl::Affine affine = tfl::affineOf(element);
  SmallVector<Parameters, 1> channels;
  for (auto [scale, zeroPoint] : llvm::zip(affine.scales, affine.zeroPoints))
    channels.push_back({scale, zeroPoint});
  return channels;
}

/// Returns the type in `storage` that represents an 8-bit per-tensor constant exactly. Returns null
/// for any other constant, or if `storage` is not 8 bits wide.
static Type exactTypeOf(Value constant, Storage storage) {
  auto own = quantization::parametersOf(tfl::constantSource(constant)->getResult(0).getType());
  if (!own || own->second.bits != 8 || storage.bits != 8)
    return nullptr;
  return quantization::typeOf(quantization::recast(own->first, own->second, storage), storage,
                              constant.getContext());
}

Type weightTypeOf(Value weights, std::optional<size_t> axis, Storage storage, bool usesFloatScales,
                  quantization::WeightStore &store) {
  // Already quantized weights keep their scales and zero points if the kernel supports them.
  Value source = tfl::constantSource(weights)->getResult(0);
  Type own = getElementTypeOrSelf(source);
  auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(own);
  if (perAxis && axis == perAxis.getQuantizedDimension() && storage.isSigned &&
      tfl::elementOf(own) == tfl::Element::I8 && !tfl::firstNonZeroZeroPoint(source))
    return own;
  Type exact = exactTypeOf(weights, storage);
  Parameters grid = exact ? channelsOf(exact).front() : Parameters{0, 0};
  if (exact && (!storage.isSigned || grid.zeroPoint == 0))
    return exact;
  auto choose =
      storage.isSigned ? quantization::symmetricParameters : quantization::affineParameters;
  auto channels = llvm::map_to_vector(store.ranges(weights, axis), [&](quantization::Range range) {
    Parameters fresh = choose(range, storage.narrowed(), usesFloatScales);
    // Keep the old scale if the channel fits it with a zero point of 0, since that is lossless.
    return fresh.scale <= grid.scale * (1 + 1e-6) ? Parameters{grid.scale, 0} : fresh;
  });
  return quantization::typeOf(channels, static_cast<int>(axis.value_or(0)), storage,
                              weights.getContext());
}

namespace {

/// Quantizes the weights and the bias of a convolution or a similar op.
class Layer {
public:
  Layer(tfl::Operator op, const Options &options, quantization::WeightStore &store,
        OpFormat &format)
      : options(options), store(store), format(format), context(op.getContext()),
        axis(op.getQuantizationSpec().weightAxis),
        weightStorage{8, options.scheme != Scheme::Uint8},
        biasStorage{options.scheme == Scheme::Int16x8 ? 64U : 32U} {
    tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
      if (tensor.role == tfl::Role::Weights)
        weights = tensor;
      else if (tensor.role == tfl::Role::Bias)
        bias = tensor;
      else if (tensor.role == tfl::Role::Data && !tensor.isResult)
        input = tensor;
    });
    inputScale = channelsOf(format.operands[input.position].element).front().scale;
    biasValues = bias.value ? store.floats(bias.value) : nullptr;
  }

  void quantize(bool isPerAxis) {
    OpFormat::Operand &own = format.operands[weights.position];
    if (tfl::isConstant(weights.value)) {
      bool hasAxis =
          isPerAxis && weightStorage.isSigned && axis < store.floats(weights.value)->shape.size();
      own.element = weightTypeOf(weights.value, hasAxis ? std::optional(axis) : std::nullopt,
                                 weightStorage, options.usesFloatScales, store);
      own.element = withRoomForBias(own.element);
      own.values = store.convert(weights.value, own.element, /*isNarrow=*/true);
    } else {
      // The kernels support neither zero points on signed weights nor 16-bit weights.
      auto [parameters, storage] =
          quantization::parametersOf(own.element).value_or(std::pair<Parameters, Storage>());
      if (weightStorage.isSigned)
        own.element = quantization::typeOf(
            quantization::symmetricParameters(quantization::representedRange(parameters, storage),
                                              weightStorage),
            weightStorage, context);
    }
    if (biasValues)
      quantizeBias(own);
  }

private:
  Type withRoomForBias(Type element) const {
    SmallVector<Parameters, 1> channels = channelsOf(element);
    bool isChanged = false;
    for (size_t index = 0; biasValues && index < biasValues->count; ++index) {
      double &scale = channels[index % channels.size()].scale;
      double least =
          quantization::weightScaleForBias(biasValues->at(index), inputScale, biasStorage);
      isChanged |= least > scale;
      scale = std::fmax(scale, least);
    }
    return isChanged
               ? quantization::typeOf(channels, static_cast<int>(axis), weightStorage, context)
               : element;
  }

  /// Bias correction: rounding the weights shifts the mean of each output channel, so subtract the
  /// expected shift from the bias.
  std::optional<FloatConstant> correctedBias(const OpFormat::Operand &rounded) const {
    DenseF32ArrayAttr means = tfl::factsOf(input.value).channelMeans;
    const FloatConstant *exact = store.floats(weights.value);
    if (!options.correctsBias || !means || !exact || axis >= exact->shape.size() ||
        std::cmp_not_equal(exact->shape[axis], biasValues->count) ||
        means.size() != exact->shape.back())
      return std::nullopt;
    llvm::BumpPtrAllocator storage;
    llvm::StringSaver scratch(storage);
    StringRef bytes = tfl::fileBytes(rounded.values, scratch).value_or("");
    FloatConstant corrected{biasValues->shape, biasValues->count};
    corrected.expanded = quantization::weightedErrors(
        exact->values(), bytes.begin(), quantization::Layout::of(exact->shape, axis),
        channelsOf(rounded.element), weightStorage, means.asArrayRef());
    for (auto [index, shift] : llvm::enumerate(corrected.expanded))
      shift = biasValues->at(index) - shift;
    return corrected;
  }

  void quantizeBias(const OpFormat::Operand &rounded) {
    SmallVector<Parameters, 1> channels = channelsOf(rounded.element);
    for (Parameters &channel : channels)
      channel = {channel.scale * inputScale, 0};
    // A single bias value that is broadcast to all channels cannot have per-channel scales.
    if (channels.size() > 1 && channels.size() != biasValues->count)
      return;
    OpFormat::Operand &own = format.operands[bias.position];
    own.element = quantization::typeOf(channels, static_cast<int>(biasValues->shape.size()) - 1,
                                       biasStorage, context);
    std::optional<FloatConstant> corrected = correctedBias(rounded);
    own.values =
        corrected ? store.convert(*corrected, own.element) : store.convert(bias.value, own.element);
  }

  const Options &options;
  quantization::WeightStore &store;
  OpFormat &format;
  MLIRContext *context;
  size_t axis;
  Storage weightStorage, biasStorage;
  tfl::OperatorTensor input{}, weights{}, bias{};
  double inputScale = 1;
  const FloatConstant *biasValues = nullptr;
};

bool hasOption(Operation *op, StringRef name) {
  return llvm::is_contained(op->getName().getAttributeNames(), name);
}

/// Returns the format in which `tensors` have the element types in `types`.
OpFormat quantizedFormat(tfl::Operator op, ArrayRef<tfl::OperatorTensor> tensors,
                         const DenseMap<Value, Type> &types, const Options &options, bool isPerAxis,
                         quantization::WeightStore &store) {
  const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
  Storage storage = storageOf(options.scheme);
  OpFormat format;
  format.operands.resize(op->getNumOperands());
  format.results.resize(op->getNumResults());
  for (const tfl::OperatorTensor &tensor : tensors) {
    Type element = types.lookup(spec.keepsScale() ? op->getResult(0) : tensor.value);
    if (tensor.isResult) {
      format.results[tensor.position] = element;
    } else if (!tfl::isConstant(tensor.value)) {
      format.operands[tensor.position].element = element;
    } else if (tensor.role != tfl::Role::Weights || spec.weightAxis < 0) {
      auto choose = tensor.role == tfl::Role::Weights ? quantization::symmetricParameters
                                                      : quantization::activationParameters;
      if (!element && tensor.role != tfl::Role::Weights)
        element = exactTypeOf(tensor.value, storage);
      if (!element)
        element = quantization::typeOf(choose(store.ranges(tensor.value, std::nullopt).front(),
                                              storage, options.usesFloatScales),
                                       storage, op.getContext());
      format.operands[tensor.position] = {element, store.convert(tensor.value, element)};
    }
  }
  if (spec.weightAxis >= 0)
    Layer(op, options, store, format).quantize(isPerAxis);

  Builder builder(op.getContext());
  if (op->hasTrait<tfl::trait::Elementwise>() && !op->hasTrait<tfl::trait::Broadcasts>() &&
      getElementTypeOrSelf(op->getResult(0)).isF32())
    format.options.emplace_back(tfl::kNewlyQuantized, builder.getUnitAttr());
  if (storage.bits == 16 && hasOption(op, "pot_scale_int16"))
    format.options.emplace_back("pot_scale_int16", builder.getBoolAttr(false));
  if (storage.bits == 16 && hasOption(op, "quantized_bias_type"))
    format.options.emplace_back("quantized_bias_type", TypeAttr::get(builder.getI64Type()));
  return format;
}

} // namespace

OpFormat OpFormat::of(tfl::Operator op, const Scales &scales, const Options &options,
                      bool isPerAxis, quantization::WeightStore &store) {
  return quantizedFormat(op, floatTensorsOf(op), scales.types, options, isPerAxis, store);
}

std::optional<OpFormat> OpFormat::inOtherSign(tfl::Operator op, const Options &options,
                                              bool isPerAxis, quantization::WeightStore &store) {
  StringRef other = options.scheme == Scheme::Int8 ? "u8" : "i8";
  if (options.scheme == Scheme::Int16x8 || tfl::precisionOf(op) != other || !isRestatable(op) ||
      op->hasTrait<tfl::trait::Converts>() || !whyNoKernel(op, options).empty())
    return std::nullopt;
  Storage storage = storageOf(options.scheme);
  SmallVector<tfl::OperatorTensor, 4> tensors;
  DenseMap<Value, Type> types;
  bool fits = true;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    if (tensor.role == tfl::Role::Index)
      return;
    auto own = quantization::parametersOf(tensor.value.getType());
    if (tfl::isConstant(tensor.value))
      fits &= tfl::isQuantized(tensor.value) && store.floats(tensor.value) != nullptr;
    else if (own && own->second.bits == 8 && tensor.role != tfl::Role::Bias)
      types[tensor.value] = quantization::typeOf(
          quantization::recast(own->first, own->second, storage), storage, op.getContext());
    else
      fits = false;
    if (tensor.role != tfl::Role::Bias)
      tensors.push_back(tensor);
  });
  if (!fits || !types.contains(op->getResult(0)) ||
      llvm::all_of(op->getOperands(), tfl::isConstant) ||
      op.getQuantizationSpec().rule == tfl::ScaleRule::None)
    return std::nullopt;
  return quantizedFormat(op, tensors, types, options, isPerAxis, store);
}

void OpFormat::setOptionsOf(Operation *op) const {
  for (NamedAttribute option : options)
    op->setAttr(option.getName(), option.getValue());
  for (StringRef name : removedOptions)
    op->removeAttr(name);
}

void OpFormat::applyTo(Operation *op, ValueRange newOperands) const {
  op->setOperands(newOperands);
  op->removeDiscardableAttr(tfl::kVersion);
  for (auto [result, element] : llvm::zip_equal(op->getResults(), results))
    if (element)
      result.setType(cast<TensorType>(result.getType()).clone(element));
  setOptionsOf(op);
}

tfl::Operator OpFormat::probe(tfl::Operator op, Block &block) const {
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&block);
  SmallVector<Value> values(op->getOperands());
  for (auto [value, operand] : llvm::zip_equal(values, operands))
    if (operand.element)
      value = operand.values ? createConstant(builder, operand.values, operand.element, value)
                             : createConversion(builder, value, operand.element);
  Operation *copy = builder.clone(*op);
  applyTo(copy, values);
  return cast<tfl::Operator>(copy);
}

std::string OpFormat::whyNotRunnable(tfl::Operator op) const {
  Block scratch;
  return whyNotRunnable(op, probe(op, scratch));
}

std::string OpFormat::whyNotRunnable(tfl::Operator op, tfl::Operator converted) const {
  for (auto [value, operand] : llvm::zip_equal(op->getOpOperands(), operands))
    if (op.getFacts().operandRole(value.getOperandNumber()) == tfl::Role::Bias &&
        isa<TensorType>(value.get().getType()) && !operand.element && !tfl::isHybrid(converted) &&
        llvm::any_of(converted->getOperands(), tfl::isQuantized))
      return "its bias has no value for each channel";
  return tfl::exceededKernelLimit(converted);
}

} // namespace tac::quantize
