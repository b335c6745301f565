// Fuses scales, biases and activations into convolutions and matrix products.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layers.h"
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
      (isa<tfl::TransposeConvOp>(layer.op) && activation != "NONE"))
    return failure();
  for (auto [value, scale, shift] : llvm::zip_equal(*bias, scales, shifts))
    if (value = (value * scale) + shift; std::abs(value) > tfl::kLargestHalf)
      return failure();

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

/// conv(x, w, b) * s + t -> conv(x, w * s, b * s + t), and likewise for `sub` and `div`
LogicalResult fuseScaleOrBias(Operation *op, Graph &graph) {
  unsigned position = tfl::isConstant(op->getOperand(0)) ? 1 : 0;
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

/// Returns the bounds to which the op clamps its first operand, if that is all it does.
std::optional<Bounds> clampOf(Operation *op, Graph &graph) {
  if (!isa<tfl::MaximumOp, tfl::MinimumOp>(op))
    return scalarFunctionOf(op).value_or(ScalarFunction{}).bounds;
  std::optional<double> bound = uniformValueOf(op->getOperand(1));
  if (!bound || !areAlwaysEqual(graph.shapeOf(op->getOperand(0)), graph.shapeOf(op->getResult(0))))
    return std::nullopt;
  return isa<tfl::MaximumOp>(op) ? Bounds{.least = *bound} : Bounds{.most = *bound};
}

/// relu(conv(x)) -> conv(x) with a fused activation
LogicalResult fuseActivation(Operation *op, Graph &graph) {
  Value input = op->getOperand(0);
  Operation *layer = graph.soleProducer<tfl::Operator>(input);
  if (!isa_and_nonnull<tfl::Conv2DOp, tfl::DepthwiseConv2DOp, tfl::FullyConnectedOp, tfl::AddOp,
                       tfl::SubOp, tfl::MulOp>(layer) ||
      layer->getNumResults() != 1 || !Graph::mayMerge(op, layer) ||
      getElementTypeOrSelf(input) != getElementTypeOrSelf(op->getResult(0)))
    return failure();
  // Kernels round other bounds than zero to a quantized value in different ways.
  bool isExact = isF32(input) || (isa<tfl::ReluOp>(op) && tfl::isQuantized(input) &&
                                  tfl::elementOf(input.getType()) != tfl::Element::I16);
  std::optional<Bounds> first = fusedBoundsOf(layer);
  std::optional<Bounds> second = clampOf(op, graph);
  if (!isExact || !first || !second)
    return failure();
  StringRef both = activationWith({std::clamp(first->least, second->least, second->most),
                                   std::clamp(first->most, second->least, second->most)});
  if (both.empty())
    return failure();
  graph.modify(layer, [&] { layer->setAttr(kActivation, graph.rewriter().getStringAttr(both)); });
  graph.replace(op, input);
  return success();
}

/// batch_matmul(x, constant) -> fully_connected(x, transposed constant)
LogicalResult batchMatMulToFullyConnected(tfl::BatchMatMulOp op, Graph &graph) {
  Value constant = op.getRhs();
  std::optional<StoredConstant> stored = storedConstant(constant);
  // The quantized and hybrid kernels of the two ops round differently.
  if (!stored || op.getAdjX().value_or(false) || !isF32(op.getLhs()) || !isF32(constant) ||
      tfl::isQuantized(stored->source))
    return failure();
  Shape weights = graph.shapeOf(constant);
  size_t rank = graph.shapeOf(op.getLhs()).size();
  if (weights.size() < 2 || weights.size() > rank ||
      !isAlwaysOne(productOf(ArrayRef(weights).drop_back(2))))
    return failure();
  weights.erase(weights.begin(), weights.end() - 2);

  // All products with the constant change together, so that it is still stored once.
  bool isTransposed = op.getAdjY().value_or(false);
  SmallVector<tfl::BatchMatMulOp> products;
  for (Operation *user : constant.getUsers())
    if (auto other = dyn_cast<tfl::BatchMatMulOp>(user);
        other && graph.isPlain(other) && other.getLhs() != constant && isF32(other.getLhs()) &&
        !other.getAdjX().value_or(false) && other.getAdjY().value_or(false) == isTransposed &&
        graph.shapeOf(other.getLhs()).size() >= graph.shapeOf(constant).size())
      products.push_back(other);
  bool isOnlyCopy = constant.hasNUses(products.size()) && !graph.sharesBytes(stored->source) &&
                    (!stored->expander || stored->source.hasOneUse());
  if (products.empty() || !(isTransposed || isOnlyCopy || mayCopy(constant, graph)))
    return failure();
  graph.startAfter(constant.getDefiningOp());
  Value filter = transposeConstant(*stored, weights, isTransposed ? Axes{0, 1} : Axes{1, 0}, graph);
  for (tfl::BatchMatMulOp product : products) {
    graph.startAt(product);
    Shape shape = graph.shapeOf(product);
    graph.replace(product, graph.create<tfl::FullyConnectedOp>(
                               shape, product, /*workspace=*/Type(), product.getLhs(), filter,
                               graph.absent(), "NONE", /*quantized_bias_type=*/nullptr, "DEFAULT",
                               /*keep_num_dims=*/shape.size() > 2,
                               /*asymmetric_quantize_inputs=*/nullptr, /*quant_spec=*/nullptr));
  }
  return success();
}

/// batch_matmul(reshape(x), reshape(y)) -> reshape(batch_matmul(x, y)), if the reshapes only
/// regroup the batch axes
LogicalResult multiplyBeforeReshapes(tfl::BatchMatMulOp op, Graph &graph) {
  SmallVector<Value, 2> sources;
  SmallVector<Shape, 2> batches;
  for (Value operand : op->getOperands()) {
    Value source = operand.hasOneUse() ? reshapedFrom(operand, graph) : nullptr;
    Shape own = source ? graph.shapeOf(source) : Shape();
    Shape given = graph.shapeOf(operand);
    if (own.size() < 2 || own.size() > 4 || given.size() < 2 ||
        !areAlwaysEqual(ArrayRef(own).take_back(2), ArrayRef(given).take_back(2)))
      return failure();
    sources.push_back(source);
    batches.emplace_back(ArrayRef(own).drop_back(2));
  }
  Shape result = graph.shapeOf(op);
  Shape lhs = graph.shapeOf(op.getLhs());
  Shape rhs = graph.shapeOf(op.getRhs());
  if (!areAlwaysEqual(batches[0], batches[1]) || !canBeStated(result) || result.size() < 2 ||
      !areAlwaysEqual(ArrayRef(lhs).drop_back(2), ArrayRef(rhs).drop_back(2)) ||
      getElementTypeOrSelf(op.getLhs()).isF32() != getElementTypeOrSelf(op.getRhs()).isF32())
    return failure();
  llvm::append_range(batches[0], ArrayRef(result).take_back(2));
  graph.modify(op, [&] { op->setOperands(sources); });
  graph.changeLayout(op, batches[0], [&](Value own) { return graph.reshape(own, result); });
  return success();
}

} // namespace

void addLayerPatterns(Patterns &patterns) {
  patterns.addFor<tfl::AddOp, tfl::SubOp, tfl::MulOp, tfl::DivOp>(fuseScaleOrBias);
  patterns.addFor<tfl::ReluOp, tfl::Relu6Op, tfl::ReluN1To1Op, tfl::MaximumOp, tfl::MinimumOp>(
      fuseActivation);
  patterns.add(batchMatMulToFullyConnected);
  patterns.add(multiplyBeforeReshapes);
}

} // namespace tac::simplify
