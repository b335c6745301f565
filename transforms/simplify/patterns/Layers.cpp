// Fuses scales, biases and activations into convolutions and matrix products.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "quantization/FloatConstants.h"
#include "transforms/simplify/ScalarFunctions.h"
#include "transforms/simplify/StoredConstants.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::simplify {

namespace {

constexpr StringLiteral kActivation = "fused_activation_function";

/// A convolution or `fully_connected` on float data, with no activation.
struct Layer {
  Operation *op;
  Value filter;
  /// Null if there is none.
  Value bias;
  unsigned biasPosition;
  int64_t channels;
};

std::optional<Layer> layerOf(Value tensor, Graph &graph) {
  auto op = graph.soleProducer<tfl::Operator>(tensor);
  if (!isa_and_nonnull<tfl::Conv2DOp, tfl::DepthwiseConv2DOp, tfl::FullyConnectedOp,
                       tfl::TransposeConvOp>(op.getOperation()) ||
      op->getNumResults() != 1 || !isF32(tensor) || fusedBoundsOf(op) != Bounds())
    return std::nullopt;
  unsigned position = isa<tfl::TransposeConvOp>(*op) ? 3 : 2;
  Value bias = position < op->getNumOperands() ? op->getOperand(position) : nullptr;
  Shape filter = graph.shapeOf(op->getOperand(1));
  Shape result = graph.shapeOf(tensor);
  size_t axis = op.getQuantizationSpec().weightAxis;
  if (axis >= filter.size() || result.empty() || filter[axis].canChange() ||
      filter[axis].stored != result.back().stored)
    return std::nullopt;
  return Layer{op, op->getOperand(1), bias && isa<TensorType>(bias.getType()) ? bias : nullptr,
               position, filter[axis].stored};
}

/// Returns one value per channel, if the constant varies along the last axis at most.
std::optional<std::vector<double>> perChannel(Value constant, int64_t channels, Graph &graph) {
  std::optional<std::vector<double>> values =
      isF32(constant) ? realValuesOf(constant, channels) : std::nullopt;
  if (!values || !llvm::all_of(*values, [](double value) { return std::isfinite(value); }))
    return std::nullopt;
  if (values->size() == 1)
    return std::vector<double>(channels, values->front());
  return std::ssize(*values) == channels && graph.shapeOf(constant).back().stored == channels
             ? values
             : std::nullopt;
}

/// Returns the filter with each output channel scaled. Returns null if it is not stored as f32,
/// is shared, or would leave the range of f16, in which a device may compute.
Value scaledFilter(const Layer &layer, ArrayRef<double> scales, Graph &graph) {
  constexpr double kMinNormalHalf = 0x1p-14;
  std::optional<StoredConstant> stored = storedConstant(layer.filter);
  if (!stored || !isF32(stored->source) || !mayCopy(layer.filter, graph))
    return nullptr;
  std::optional<quantization::FloatConstant> weights = quantization::readFloats(layer.filter);
  if (!weights)
    return nullptr;
  size_t run = isa<tfl::DepthwiseConv2DOp>(layer.op) ? 1 : weights->count / layer.channels;
  double largest = 0;
  auto fill = [&](MutableArrayRef<char> bytes) {
    for (size_t start = 0, channel = 0; start < weights->count; start += run, ++channel)
      for (size_t index = start; index < start + run; ++index) {
        auto value = static_cast<float>(weights->at(index) * scales[channel % scales.size()]);
        largest = std::max<double>(largest, std::abs(value));
        std::memcpy(bytes.data() + (index * sizeof value), &value, sizeof value);
      }
  };
  Value scaled = createConstant(fill, weights->shape, getElementTypeOrSelf(layer.filter), graph);
  if (largest >= kMinNormalHalf && largest <= tfl::kLargestHalf)
    return scaled;
  graph.eraseUnused(scaled);
  return nullptr;
}

/// Makes the layer compute the result of `op`, which is `scales` * layer + `shifts`.
LogicalResult fuseInto(const Layer &layer, Operation *op, Value constant, ArrayRef<double> scales,
                       ArrayRef<double> shifts, Graph &graph) {
  std::optional<std::vector<double>> bias = layer.bias
                                                ? perChannel(layer.bias, layer.channels, graph)
                                                : std::vector<double>(layer.channels);
  bool needsBias = layer.bias || llvm::count(shifts, 0) != layer.channels;
  double room = bytesFreedBy(constant, graph) + (layer.bias ? bytesFreedBy(layer.bias, graph) : 0);
  // The constant may add leading axes, which a reshape then adds instead.
  Shape shape = graph.shapeOf(op->getResult(0));
  bool addsAxes = shape.size() != graph.shapeOf(layer.op->getResult(0)).size();
  auto activation = op->getAttrOfType<StringAttr>(kActivation);
  if (!bias || (addsAxes && !canBeStated(shape)) ||
      (needsBias && static_cast<double>(layer.channels * sizeof(float)) > room + kBytesOfAnOp) ||
      (isa<tfl::TransposeConvOp>(layer.op) && !isF32(layer.filter) && activation != "NONE"))
    return failure();
  for (auto [value, scale, shift] : llvm::zip_equal(*bias, scales, shifts)) {
    value = (value * scale) + shift;
    if (std::abs(value) > tfl::kLargestHalf)
      return failure();
  }

  graph.startAt(layer.op);
  SmallVector<Value, 4> operands(layer.op->getOperands());
  if (llvm::count(scales, 1) != layer.channels)
    operands[1] = scaledFilter(layer, scales, graph);
  if (!operands[1])
    return failure();
  if (needsBias) {
    operands.resize(layer.biasPosition + 1);
    operands.back() = createConstant(*bias, layer.channels, getElementTypeOrSelf(constant), graph);
  }
  graph.modify(layer.op, [&] {
    layer.op->setOperands(operands);
    if (activation != "NONE")
      layer.op->setAttr(kActivation, activation);
  });
  Value result = layer.op->getResult(0);
  if (addsAxes) {
    Graph::absorb(layer.op, op);
    graph.startAt(op);
    graph.makeTemporary(result, graph.shapeOf(result), op->getResult(0));
    result = graph.reshape(result, shape);
  }
  graph.replace(op, result);
  return success();
}

/// Returns the position of the data operand of an op whose other operand, if any, is a constant.
unsigned dataPositionOf(Operation *op) {
  return op->getNumOperands() == 2 && tfl::isConstant(op->getOperand(0)) ? 1 : 0;
}

/// add(fully_connected(x, w), b) -> fully_connected(x, w, b), with the bias in its stored type
LogicalResult adoptBias(tfl::AddOp op, Graph &graph) {
  unsigned position = dataPositionOf(op);
  Value bias = op->getOperand(1 - position);
  std::optional<StoredConstant> stored = storedConstant(bias);
  std::optional<Layer> layer = stored ? layerOf(op->getOperand(position), graph) : std::nullopt;
  if (!layer || layer->bias || !fusedBoundsOf(op) || !Graph::mayMerge(op, layer->op) ||
      !isa<tfl::FullyConnectedOp>(layer->op) || !isF32(layer->filter) || !isF32(bias) ||
      tfl::isQuantized(stored->source) || graph.shapeOf(bias) != Shape{Size{layer->channels}})
    return failure();
  SmallVector<Value, 3> operands(layer->op->getOperands().take_front(layer->biasPosition));
  operands.push_back(bias);
  graph.rewriter().moveOpBefore(layer->op, op);
  graph.modify(layer->op, [&] {
    layer->op->setOperands(operands);
    layer->op->setAttr(kActivation, op.getFusedActivationFunctionAttr());
  });
  graph.replace(op, layer->op->getResult(0));
  return success();
}

/// conv(x, w, b) * s + t -> conv(x, w * s, b * s + t), and likewise for `sub` and `div`
LogicalResult fuseScaleOrBias(Operation *op, Graph &graph) {
  unsigned position = dataPositionOf(op);
  Value constant = op->getOperand(1 - position);
  std::optional<Layer> layer =
      tfl::isConstant(constant) ? layerOf(op->getOperand(position), graph) : std::nullopt;
  if (!layer || !fusedBoundsOf(op) || !Graph::mayMerge(op, layer->op) ||
      (isa<tfl::DivOp>(op) && position == 1))
    return failure();
  std::optional<std::vector<double>> values = perChannel(constant, layer->channels, graph);
  if (!values || (isa<tfl::DivOp>(op) && llvm::is_contained(*values, 0)))
    return failure();
  std::vector<double> scales(layer->channels, isa<tfl::SubOp>(op) && position == 1 ? -1 : 1);
  std::vector<double> shifts(layer->channels);
  for (auto [value, scale, shift] : llvm::zip_equal(*values, scales, shifts))
    if (isa<tfl::MulOp, tfl::DivOp>(op))
      scale = isa<tfl::MulOp>(op) ? value : 1 / value;
    else
      shift = isa<tfl::SubOp>(op) && position == 0 ? -value : value;
  return fuseInto(*layer, op, constant, scales, shifts, graph);
}

/// Returns the bounds to which the op clamps its data, if that is all it does.
std::optional<Bounds> clampOf(Operation *op, Graph &graph) {
  if (isa<tfl::ReluOp, tfl::Relu6Op, tfl::ReluN1To1Op>(op))
    return scalarFunctionOf(op).value_or(ScalarFunction{}).bounds;
  if (!isa<tfl::MaximumOp, tfl::MinimumOp>(op))
    return std::nullopt;
  unsigned position = dataPositionOf(op);
  std::optional<double> bound = uniformValueOf(op->getOperand(1 - position));
  if (!bound ||
      !areAlwaysEqual(graph.shapeOf(op->getOperand(position)), graph.shapeOf(op->getResult(0))))
    return std::nullopt;
  return isa<tfl::MaximumOp>(op) ? Bounds{.least = *bound} : Bounds{.most = *bound};
}

/// relu(conv(x)) -> conv(x) with a fused activation, and likewise for `maximum` and `minimum`
LogicalResult fuseActivation(Operation *op, Graph &graph) {
  // Two clamps may give an activation that neither is alone.
  SmallVector<Operation *, 2> clamps;
  Bounds bounds;
  auto precede = [&](Bounds first) {
    bounds = {std::clamp(first.least, bounds.least, bounds.most),
              std::clamp(first.most, bounds.least, bounds.most)};
  };
  Operation *layer = op;
  while (std::optional<Bounds> own = clamps.size() < 2 ? clampOf(layer, graph) : std::nullopt) {
    Value input = layer->getOperand(dataPositionOf(layer));
    // Kernels round other bounds than zero to a quantized value in different ways.
    bool isExact = isF32(input) || (isa<tfl::ReluOp>(layer) && tfl::isQuantized(input) &&
                                    tfl::elementOf(input.getType()) != tfl::Element::I16);
    precede(*own);
    clamps.push_back(std::exchange(layer, graph.soleProducer<tfl::Operator>(input)));
    if (!isExact || !layer || !Graph::mayMerge(op, layer) ||
        getElementTypeOrSelf(input) != getElementTypeOrSelf(op->getResult(0)))
      return failure();
  }
  bool takesOne = isa<tfl::Conv2DOp, tfl::DepthwiseConv2DOp, tfl::FullyConnectedOp, tfl::AddOp,
                      tfl::SubOp, tfl::MulOp>(layer) ||
                  (isa<tfl::TransposeConvOp>(layer) && isF32(layer->getOperand(1)));
  std::optional<Bounds> fused = fusedBoundsOf(layer);
  if (!takesOne || layer->getNumResults() != 1 || !fused)
    return failure();
  precede(*fused);
  StringRef name = activationWith(bounds);
  if (name.empty())
    return failure();
  graph.modify(layer, [&] { layer->setAttr(kActivation, graph.rewriter().getStringAttr(name)); });
  Graph::absorb(layer, clamps.back());
  graph.replace(op, layer->getResult(0));
  return success();
}

/// add(reshape(conv(x)), b) -> reshape(add(conv(x), b)), if the reshape keeps the channels. The
/// same goes for the other ops that may then join the layer, whichever sizes are dynamic.
LogicalResult moveUpToLayer(Operation *op, Graph &graph) {
  unsigned position = dataPositionOf(op);
  Value input = op->getOperand(position);
  Operation *reshape = input.hasOneUse() ? input.getDefiningOp() : nullptr;
  Value source = isa_and_nonnull<tfl::ReshapeOp, tfl::SqueezeOp, tfl::ExpandDimsOp>(reshape)
                     ? reshapedFrom(input, graph)
                     : nullptr;
  if (!source || !layerOf(source, graph) || graph.shapeOf(input).empty() ||
      !areAlwaysEqual(graph.shapeOf(input).back(), graph.shapeOf(source).back()))
    return failure();
  if (op->getNumOperands() == 2)
    if (Value other = op->getOperand(1 - position);
        !tfl::isConstant(other) || graph.shapeOf(other).size() > 1 ||
        !perChannel(other, graph.shapeOf(source).back().stored, graph))
      return failure();
  Operation *moved = graph.rewriter().clone(*op);
  graph.modify(moved, [&] { moved->setOperand(position, source); });
  graph.makeTemporary(moved->getResult(0), graph.shapeOf(source), op->getResult(0));
  Operation *after = graph.rewriter().clone(*reshape);
  graph.setOperand(after, 0, moved->getResult(0));
  graph.replace(op, after->getResult(0));
  return success();
}

} // namespace

void addLayerPatterns(Patterns &patterns) {
  patterns.keepingZeroSigns().addFor<tfl::AddOp, tfl::SubOp, tfl::MulOp, tfl::DivOp>(
      fuseScaleOrBias);
  patterns.add(adoptBias);
  patterns.keepingZeroSigns()
      .addFor<tfl::ReluOp, tfl::Relu6Op, tfl::ReluN1To1Op, tfl::MaximumOp, tfl::MinimumOp>(
          fuseActivation);
  patterns.addFor<tfl::AddOp, tfl::SubOp, tfl::MulOp, tfl::DivOp, tfl::ReluOp, tfl::Relu6Op>(
      moveUpToLayer);
}

} // namespace tac::simplify
