// The scheme is that of Li and Alvarez, "On the quantization of recurrent neural networks" (2021).
// Each weight matrix has one symmetric scale, and a gate's bias has that of the input times that of
// the gate's input weights. The kernels compute the gates in 16 bits at fixed scales. The hidden
// state is a copy of the last result, and so has the result's type.
#include "transforms/quantize/LstmFormat.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Recurrent.h"
#include "dialect/ops/Sources.h"

using namespace mlir;

namespace tac::quantize {

using quantization::FloatConstant;
using quantization::Parameters;
using quantization::Storage;
using LstmOp = tfl::UnidirectionalSequenceLstmOp;

/// LiteRT's tanh takes a cell with up to this many bits before the binary point.
static constexpr int kMostCellBits = 6;

bool isSequenceLstm(Operation *op) { return isa<LstmOp>(op); }

Value cellStateOf(Operation *lstm) { return cast<LstmOp>(lstm).getCellState(); }

StringRef whyLstmStaysFloat(tfl::Operator lstm) {
  StringRef reason;
  tfl::forEachTensor(lstm, [&](const tfl::OperatorTensor &tensor) {
    if (tensor.role == tfl::Role::State) {
      if (!tensor.value.getDefiningOp<tfl::VariableOp>() || !tensor.value.hasOneUse() ||
          !isFloat32(tensor.value))
        reason = "its state is not a variable tensor of its own";
    } else if (tensor.role != tfl::Role::Data) {
      if (!tfl::isConstant(tensor.value))
        reason = "its weights or biases are not constant";
      else if (tensor.role == tfl::Role::Bias && !quantization::readFloats(tensor.value))
        reason = "a constant cannot be read";
    } else if (!isFloat32(tensor.value) || tfl::isConstant(tensor.value) ||
               tfl::isVariable(tensor.value)) {
      reason = "its input is not float data";
    }
  });
  if (!reason.empty())
    return reason;
  std::optional<quantization::Range> cell = recordedRange(cellStateOf(lstm));
  if (!cell)
    return "calibration has not recorded the range of its cell";
  return cell->magnitude() <= (1 << kMostCellBits)
             ? ""
             : "its cell grows past 64, which is the most that the integer kernels hold";
}

namespace {

/// The operands of one gate.
struct Gate {
  OpOperand &inputWeights, &recurrentWeights, &bias;
};

bool isPresent(OpOperand &operand) { return isa<TensorType>(operand.get().getType()); }

class LstmQuantizer {
public:
  LstmQuantizer(LstmOp op, NumberFormat wanted, WeightRounder &rounder, Effort effort)
      : op(op), rounder(rounder), store(rounder.store), effort(effort), context(op.getContext()),
        format(OpFormat::unchanged(cast<tfl::Operator>(*op), wanted)) {}

  OpFormat run(Type input, Type result) {
    formatOf(op.getInputMutable()).element = input;
    formatOf(op.getActivationStateMutable()).element = format.results.front() = result;
    formatOf(op.getCellStateMutable()).element = cellType();
    format.options.emplace_back(tfl::kIntermediates, intermediates(result));

    Gate inputGate{op.getInputToInputWeightsMutable(), op.getRecurrentToInputWeightsMutable(),
                   op.getInputGateBiasMutable()};
    Gate forgetGate{op.getInputToForgetWeightsMutable(), op.getRecurrentToForgetWeightsMutable(),
                    op.getForgetGateBiasMutable()};
    Gate cellGate{op.getInputToCellWeightsMutable(), op.getRecurrentToCellWeightsMutable(),
                  op.getCellGateBiasMutable()};
    Gate outputGate{op.getInputToOutputWeightsMutable(), op.getRecurrentToOutputWeightsMutable(),
                    op.getOutputGateBiasMutable()};
    double inputScale = quantization::channelsOf(input).front().scale;
    for (const Gate &gate : {inputGate, forgetGate, cellGate, outputGate})
      if (isComplete(gate))
        quantize(gate, inputScale);
    // A coupled input gate is 1 - sigmoid(f), which is sigmoid(-f). TFLite Micro needs it spelt
    // out.
    if (!isPresent(inputGate.inputWeights) && isComplete(forgetGate)) {
      setToNegative(inputGate.inputWeights, forgetGate.inputWeights);
      setToNegative(inputGate.recurrentWeights, forgetGate.recurrentWeights);
      setToNegative(inputGate.bias, forgetGate.bias);
    }
    return std::move(format);
  }

private:
  ConvertedOperand &formatOf(OpOperand &use) { return format.operands[use.getOperandNumber()]; }

  static bool isComplete(const Gate &gate) {
    return isPresent(gate.inputWeights) && isPresent(gate.recurrentWeights) && isPresent(gate.bias);
  }

  /// The scale is a power of two. It leaves room for twice the recorded range, unless the op clips.
  Type cellType() {
    constexpr int kValueBits = 15;
    double most = 2 * recordedRange(op.getCellState()).value_or(quantization::Range()).magnitude();
    if (FloatAttr clip = op.getCellClipAttr(); clip && clip.getValueAsDouble() > 0)
      most = std::min(most, clip.getValueAsDouble());
    int bits = 0;
    while (bits < kMostCellBits && std::ldexp(1, bits) < most)
      ++bits;
    return quantization::typeOf(Parameters{std::ldexp(1, bits - kValueBits), 0}, Storage{16},
                                context);
  }

  /// The kernels require five. They read the first four only for layer normalization.
  ArrayAttr intermediates(Type hidden) {
    SmallVector<tfl::TensorFacts, 0> tensors;
    auto add = [&](StringRef suffix, Type element) {
      tensors.push_back({.name = StringAttr::get(context, tfl::opName(op) + "/" + suffix),
                         .type = TypeAttr::get(RankedTensorType::get({0}, element))});
    };
    for (StringRef gate : {"input_gate", "forget_gate", "cell_gate", "output_gate"})
      add(gate, Float32Type::get(context));
    add("hidden", hidden);
    return tfl::writeRecords(context, tensors);
  }

  /// Rounds a matrix at a scale of `leastScale` or more, and returns that scale.
  double roundWeights(OpOperand &weights, double leastScale) {
    Type element = rounder.typeOf(weights.get(), std::nullopt, format.numberFormat);
    if (quantization::channelsOf(element).front().scale < leastScale)
      element = quantization::typeOf(Parameters{leastScale, 0}, Storage(), context);
    formatOf(weights) = rounder.round(weights, element, effort);
    return quantization::channelsOf(element).front().scale;
  }

  void quantize(const Gate &gate, double inputScale) {
    // A bias of up to 24 bits leaves the rest of the accumulator to the products.
    constexpr Storage kBiasRoom{24};
    double largestBias = store.ranges(gate.bias.get(), std::nullopt).front().magnitude();
    double weightScale = roundWeights(
        gate.inputWeights, quantization::weightScaleForBias(largestBias, inputScale, kBiasRoom));
    roundWeights(gate.recurrentWeights, 0);
    Type element =
        quantization::typeOf(Parameters{inputScale * weightScale, 0}, Storage{32}, context);
    formatOf(gate.bias) = {element, store.convert(gate.bias.get(), element)};
  }

  void setToNegative(OpOperand &absent, OpOperand &source) {
    const FloatConstant &values = *store.floats(source.get());
    FloatConstant negated{values.shape, values.count};
    for (size_t index = 0; index < values.count; ++index)
      negated.expanded.push_back(-values.at(index));
    ConvertedOperand &own = formatOf(absent) = formatOf(source);
    own.values = store.convert(negated, own.element, /*isNarrow=*/true);
  }

  LstmOp op;
  WeightRounder &rounder;
  quantization::WeightStore &store;
  Effort effort;
  MLIRContext *context;
  OpFormat format;
};

} // namespace

OpFormat integerLstmFormat(tfl::Operator lstm, const Scales &scales, NumberFormat wanted,
                           WeightRounder &rounder, Effort effort) {
  auto op = cast<LstmOp>(*lstm);
  return LstmQuantizer(op, wanted, rounder, effort)
      .run(scales.types.lookup(op.getInput()), scales.types.lookup(op->getResult(0)));
}

void completeLstmOperands(Operation *lstm) {
  constexpr size_t kGates = 4;
  auto op = cast<LstmOp>(lstm);
  // An integer LSTM has no projection, so that operand is the absent value.
  if (op.getLayerNormCoefficients().empty())
    op.getLayerNormCoefficientsMutable().append(
        SmallVector<Value, kGates>(kGates, op.getProjectionWeights()));
}

} // namespace tac::quantize
