// Computes an op's quantized format. Activation types come from scale propagation. Weight scales
// come from the weights' ranges, and are raised if the bias would overflow. The bias scale is the
// product of the input and weight scales.
#include "transforms/quantize/OpFormat.h"

#include "dialect/Constants.h"
#include "dialect/KernelLimits.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Sources.h"
#include "transforms/quantize/LstmFormat.h"
#include "transforms/quantize/Variables.h"
#include "transforms/rewrites/Rewrite.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::quantize {

using quantization::channelsOf;
using quantization::FloatConstant;
using quantization::Parameters;
using quantization::Storage;

namespace {

/// Quantizes the weights and the bias of a convolution or a similar op.
class LayerQuantizer {
public:
  LayerQuantizer(tfl::Operator op, WeightRounder &rounder, OpFormat &format)
      : op(op), rounder(rounder), store(rounder.store), format(format), context(op.getContext()),
        axis(op.getQuantizationSpec().weightAxis),
        weightStorage{format.numberFormat.weightBits, format.numberFormat.scheme != Scheme::Uint8},
        biasStorage{format.numberFormat.scheme == Scheme::Int16x8 ? 64U : 32U} {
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

  void quantize(Effort effort) {
    ConvertedOperand &own = format.operands[weights.position];
    if (tfl::isConstant(weights.value)) {
      bool hasAxis = format.numberFormat.isPerAxis && weightStorage.isSigned &&
                     axis < store.floats(weights.value)->shape.size();
      Type element = rounder.typeOf(weights.value, hasAxis ? std::optional(axis) : std::nullopt,
                                    format.numberFormat);
      own = rounder.round(op->getOpOperand(weights.position), withRoomForBias(element), effort);
    } else {
      // The kernels support neither zero points on signed weights nor 16-bit weights.
      auto [parameters, storage] =
          quantization::parametersOf(own.element).value_or(std::pair<Parameters, Storage>());
      if (weightStorage.isSigned)
        own.element = quantization::typeOf(
            quantization::symmetricParameters(quantization::representedRange(parameters, storage),
                                              Storage()),
            Storage(), context);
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

  void quantizeBias(ConvertedOperand &rounded) {
    SmallVector<Parameters, 1> channels = channelsOf(rounded.element);
    for (Parameters &channel : channels)
      channel = {channel.scale * inputScale, 0};
    // A single bias value that is broadcast to all channels cannot have per-channel scales.
    if (channels.size() > 1 && channels.size() != biasValues->count)
      return;
    ConvertedOperand &own = format.operands[bias.position];
    own.element = quantization::typeOf(channels, static_cast<int>(biasValues->shape.size()) - 1,
                                       biasStorage, context);
    std::optional<Layer> layer = Layer::of(op);
    std::optional<FloatConstant> corrected =
        layer ? rounder.correctedBias(*layer, rounded) : std::nullopt;
    own.values =
        corrected ? store.convert(*corrected, own.element) : store.convert(bias.value, own.element);
  }

  tfl::Operator op;
  WeightRounder &rounder;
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
                         const DenseMap<Value, Type> &types, NumberFormat wanted,
                         WeightRounder &rounder, Effort effort) {
  const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
  quantization::WeightStore &store = rounder.store;
  Storage storage = storageOf(wanted.scheme);
  OpFormat format = OpFormat::unchanged(op, wanted);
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
                                              storage, rounder.options.usesFloatScales),
                                       storage, op.getContext());
      format.operands[tensor.position] = {element, store.convert(tensor.value, element)};
    }
  }
  if (spec.weightAxis >= 0)
    LayerQuantizer(op, rounder, format).quantize(effort);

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

/// Returns the format of a read or a write of a variable that has the element type `element`.
OpFormat accessFormat(tfl::Operator op, Type element, NumberFormat wanted,
                      quantization::WeightStore &store) {
  OpFormat format = OpFormat::unchanged(op, wanted);
  Value value = accessedValue(op);
  if (value.getDefiningOp() == op)
    format.results.front() = element;
  else
    format.operands.back() = {element,
                              tfl::isConstant(value) ? store.convert(value, element) : nullptr};
  return format;
}

} // namespace

OpFormat OpFormat::unchanged(tfl::Operator op, NumberFormat numberFormat) {
  OpFormat format{numberFormat};
  format.operands.resize(op->getNumOperands());
  format.results.resize(op->getNumResults());
  return format;
}

OpFormat OpFormat::of(tfl::Operator op, const Scales &scales, NumberFormat wanted,
                      WeightRounder &rounder, Effort effort) {
  if (Type element = scales.variableTypes.lookup(op))
    return accessFormat(op, element, wanted, rounder.store);
  if (isSequenceLstm(op))
    return integerLstmFormat(op, scales, wanted, rounder, effort);
  return quantizedFormat(op, floatTensorsOf(op), scales.types, wanted, rounder, effort);
}

std::optional<OpFormat> OpFormat::inOtherSign(tfl::Operator op, NumberFormat wanted,
                                              WeightRounder &rounder) {
  const Options &options = rounder.options;
  quantization::WeightStore &store = rounder.store;
  StringRef other = options.scheme == Scheme::Int8 ? "u8" : "i8";
  if (wanted.scheme != options.scheme || !needsRanges(options.scheme) ||
      options.scheme == Scheme::Int16x8 || tfl::precisionOf(op) != other || !isRestatable(op) ||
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
  return quantizedFormat(op, tensors, types, wanted, rounder, Effort::Final);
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
    if (operand.element && value.getDefiningOp<tfl::VariableOp>()) {
      value = copyState(builder, value, operand.element);
    } else if (operand.element) {
      value = operand.values ? createConstant(builder, operand, value)
                             : createConversion(builder, value, operand.element);
      if (operand.isExpanded)
        value = createConversion(builder, value, builder.getF32Type());
    }
  Operation *copy = builder.clone(*op);
  applyTo(copy, values);
  return cast<tfl::Operator>(copy);
}

std::string OpFormat::whyNotRunnable(tfl::Operator op) const {
  Block scratch;
  return whyNotRunnable(op, probe(op, scratch));
}

std::string OpFormat::whyNotRunnable(tfl::Operator op, tfl::Operator converted) const {
  if (std::string limit = tfl::exceededKernelLimit(converted); !limit.empty())
    return limit;
  for (auto [value, operand] : llvm::zip_equal(op->getOpOperands(), operands))
    if (op.getFacts().operandRole(value.getOperandNumber()) == tfl::Role::Bias &&
        isa<TensorType>(value.get().getType()) && !operand.element && !tfl::isHybrid(converted) &&
        llvm::any_of(converted->getOperands(), tfl::isQuantized))
      return "its bias has no value for each channel";
  return "";
}

Value copyState(OpBuilder &builder, Value state, Type element) {
  Value copy = builder.clone(*state.getDefiningOp())->getResult(0);
  copy.setType(cast<TensorType>(state.getType()).clone(element));
  return copy;
}

Value createConstant(OpBuilder &builder, const ConvertedOperand &operand, Value like) {
  Value constant = createConstant(builder, operand.values, operand.element, like);
  if (!operand.blockScales)
    return constant;
  ShapedType blocks = operand.blockScales.getShapedType();
  int64_t size = operand.values.getShapedType().getDimSize(1) / blocks.getDimSize(1);
  tfl::TensorFacts scales{.name = builder.getStringAttr(tfl::tensorName(constant) + "/scales"),
                          .type = TypeAttr::get(blocks),
                          .data = operand.blockScales};
  tfl::setFacts(constant, {.blockSize = builder.getI32IntegerAttr(static_cast<int32_t>(size)),
                           .blockScales = tfl::writeRecord(builder.getContext(), scales)});
  return constant;
}

} // namespace tac::quantize
