#include "transforms/quantize/ChannelScaling.h"

#include "dialect/Constants.h"
#include "dialect/SourceOps.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/ops/Elementwise.h"
#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/Measurements.h"

using namespace mlir;

namespace tac::quantize {

using quantization::ChannelStatistics;
using quantization::FloatConstant;
using quantization::Range;
using quantization::WeightStore;

namespace {

void setConstant(OpOperand &use, ElementsAttr values) {
  OpBuilder builder(use.getOwner());
  Value old = use.get();
  use.set(createConstant(builder, values, builder.getF32Type(), old));
  tfl::eraseUnreadConstants(old);
}

/// Returns the constant with each index of the axis multiplied by its factor.
ElementsAttr scaled(Value constant, size_t axis, ArrayRef<float> factors, WeightStore &store) {
  const FloatConstant &old = *store.floats(constant);
  quantization::Layout layout = quantization::Layout::of(old.shape, axis);
  return store.build(old.shape, Float32Type::get(constant.getContext()),
                     [&](MutableArrayRef<char> bytes) {
                       std::memcpy(bytes.data(), old.values(), bytes.size());
                       auto *value = reinterpret_cast<float *>(bytes.data());
                       for (size_t outer = 0; outer < layout.outer; ++outer)
                         for (float factor : factors)
                           for (size_t inner = 0; inner < layout.inner; ++inner)
                             *value++ *= factor;
                     });
}

void setRange(Value tensor, Range range, std::optional<MeasuredRounding> rounding) {
  tfl::TensorFacts facts = tfl::factsOf(tensor);
  facts.min = facts.max = facts.channelMeans = nullptr;
  facts.freshMagnitude = nullptr;
  facts.observedRange = DenseF32ArrayAttr::get(
      tensor.getContext(), {static_cast<float>(range.min), static_cast<float>(range.max)});
  facts.rounding = rounding ? rounding->toAttribute(tensor.getContext()) : nullptr;
  tfl::setFacts(tensor, facts);
}

void addSuffix(Value result, StringRef name, StringRef suffix) {
  tfl::rename(result, name.empty() ? nullptr : StringAttr::get(result.getContext(), name + suffix));
}

/// Creates `tensor * values` or `tensor + values` directly after the tensor, with its shape.
Value createArithmetic(StringRef kind, Value tensor, ArrayRef<float> values, StringRef suffix,
                       WeightStore &store) {
  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointAfterValue(tensor);
  FloatConstant row{{std::ssize(values)}, values.size(), nullptr, values.vec()};
  Value constant = createConstant(builder, store.convert(row, builder.getF32Type()),
                                  builder.getF32Type(), tensor);
  addSuffix(constant, tfl::tensorName(tensor), (suffix + "_by").str());
  Operation *op = builder.create(
      builder.getUnknownLoc(), builder.getStringAttr(kind), {tensor, constant}, tensor.getType(),
      builder.getNamedAttr("fused_activation_function", builder.getStringAttr("NONE")));
  tfl::TensorFacts facts = tfl::factsOf(tensor);
  tfl::setFacts(op->getResult(0), {.shape = facts.shape,
                                   .shapeSignature = facts.shapeSignature,
                                   .observedShape = facts.observedShape});
  addSuffix(op->getResult(0), tfl::tensorName(tensor), suffix);
  tfl::updateVersion(cast<tfl::Operator>(op), op->getParentOfType<ModuleOp>());
  return op->getResult(0);
}

/// fully_connected(x, w, b) -> fully_connected(x, w, b + w * means), for a reader of `x - means`
void takeMeansIntoBias(const Layer &layer, ArrayRef<float> means, WeightStore &store) {
  if (!layer.biasValue())
    addZeroBias(layer, store);
  const FloatConstant &weights = *store.floats(layer.weights->get());
  const FloatConstant &old = *store.floats(layer.biasValue());
  FloatConstant bias{old.shape, old.count};
  std::vector<float> row(means.size());
  for (size_t channel = 0; channel < old.count; ++channel) {
    std::memcpy(row.data(), weights.values() + (channel * row.size()), row.size() * sizeof(float));
    double sum = old.at(channel);
    for (auto [weight, mean] : llvm::zip_equal(row, means))
      sum += double{weight} * mean;
    bias.expanded.push_back(static_cast<float>(sum));
  }
  setConstant(*layer.bias, store.convert(bias, Float32Type::get(layer.op->getContext())));
}

/// Scales the layer's results, and those of the ops that carry them to `last`.
void scaleResults(const Layer &writer, Value last, ArrayRef<float> factors, Range range,
                  double dataShare, WeightStore &store) {
  setConstant(*writer.weights, scaled(writer.weights->get(), *writer.axis(), factors, store));
  if (Value bias = writer.biasValue())
    setConstant(*writer.bias, scaled(bias, store.floats(bias)->shape.size() - 1, factors, store));
  // The tensors get new names, since they have new values. Flags still find their ops by the old.
  tfl::recordSourceOps(writer.op->getParentOfType<ModuleOp>());
  for (Value tensor = last;; tensor = tensor.getDefiningOp()->getOperand(0)) {
    std::optional<MeasuredRounding> rounding = MeasuredRounding::of(tensor);
    if (rounding)
      rounding = {range, rounding->int8 * dataShare, rounding->int16 * dataShare,
                  std::pow(range.magnitude() / rounding->range.magnitude(), 2) *
                      rounding->meanSquare};
    setRange(tensor, range, rounding);
    constexpr StringLiteral kSuffix = "/equalized";
    if (StringRef name = tfl::tensorName(tensor); !name.ends_with(kSuffix))
      addSuffix(tensor, name, kSuffix);
    if (tensor.getDefiningOp() == writer.op)
      return;
  }
}

/// Adds the ops that centre and scale the tensor, and returns their result.
Value addScalingOps(Value tensor, ChannelStatistics statistics,
                    const quantization::Equalization &change, WeightStore &store) {
  if (!change.offsets.empty()) {
    std::vector<float> negated;
    llvm::transform(statistics.means, std::back_inserter(negated), std::negate());
    std::optional<MeasuredRounding> rounding = MeasuredRounding::of(tensor);
    if (rounding)
      rounding->clipped.reset();
    tensor = createArithmetic(tfl::AddOp::getOperationName(), tensor, negated, "/centred", store);
    statistics.transform(std::vector<float>(negated.size(), 1), negated);
    // The noise of a tensor that only layers read follows from their gains.
    setRange(tensor, statistics.range(), change.factors.empty() ? std::nullopt : rounding);
  }
  if (!change.factors.empty()) {
    tensor = createArithmetic(tfl::MulOp::getOperationName(), tensor, change.factors, "/smoothed",
                              store);
    statistics.transform(change.factors, {});
    setRange(tensor, statistics.range(), std::nullopt);
  }
  return tensor;
}

/// lookup(table) -> lookup(table / factors) * factors
void restoreLookup(Operation *lookup, ElementsAttr table, ArrayRef<float> factors,
                   WeightStore &store) {
  tfl::recordSourceOps(lookup->getParentOfType<ModuleOp>());
  setConstant(*tableOf(lookup), table);
  Value rows = lookup->getResult(0);
  Value restored = createArithmetic(tfl::MulOp::getOperationName(), rows, factors, "/rows", store);
  rows.replaceAllUsesExcept(restored, restored.getDefiningOp());
  tfl::copyIdentity(rows, restored);
  std::optional<MeasuredRounding> rounding = MeasuredRounding::of(rows);
  if (rounding) {
    double squares = llvm::sum_of(llvm::map_range(factors, [](double own) { return own * own; }));
    double spread = std::sqrt(squares / static_cast<double>(factors.size()));
    rounding = {{rounding->range.min / spread, rounding->range.max / spread},
                rounding->int8,
                rounding->int16,
                rounding->meanSquare / (spread * spread)};
  }
  setRange(rows, store.ranges(tableOf(lookup)->get(), std::nullopt).front(), rounding);
  addSuffix(rows, tfl::tensorName(restored), "/rows");
}

} // namespace

void addZeroBias(const Layer &layer, WeightStore &store) {
  OpBuilder builder(layer.op);
  int64_t channels = store.floats(layer.weights->get())->shape.front();
  FloatConstant zeros{
      {channels}, static_cast<size_t>(channels), nullptr, std::vector<float>(channels)};
  Value bias = createConstant(builder, store.convert(zeros, builder.getF32Type()),
                              builder.getF32Type(), layer.op->getResult(0));
  addSuffix(bias, tfl::opName(layer.op), "/bias");
  Value absent = layer.bias->get();
  layer.bias->set(bias);
  tfl::eraseUnreadConstants(absent);
}

void scaleChannels(const ScalingSite &site, const quantization::Equalization &change,
                   double dataShare, WeightStore &store) {
  Value tensor = site.readers.front().input->get();
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a site's readers have statistics.
  ChannelStatistics before = *LayerRecord::of(site.readers.front().op).statistics();
  if (site.writer) {
    ChannelStatistics after = before;
    after.transform(change.factors, {});
    scaleResults(*site.writer, tensor, change.factors, after.range(), dataShare, store);
  } else {
    tensor = addScalingOps(tensor, before, change, store);
  }

  std::vector<float> inverses;
  inverses.reserve(change.factors.size());
  for (float factor : change.factors)
    inverses.push_back(1 / factor);
  for (const Layer &reader : site.readers) {
    reader.input->set(tensor);
    if (!change.offsets.empty())
      takeMeansIntoBias(reader, before.means, store);
    if (!inverses.empty()) {
      Value old = reader.weights->get();
      ElementsAttr weights = scaled(old, store.floats(old)->shape.size() - 1, inverses, store);
      for (Operation *lookup : site.lookups)
        if (WeightStore::keyOf(tableOf(lookup)->get()) == WeightStore::keyOf(old))
          restoreLookup(lookup, weights, change.factors, store);
      setConstant(*reader.weights, weights);
    }
    LayerRecord record = LayerRecord::of(reader.op);
    record.transform(change.factors, change.offsets);
    if (record.inputGain)
      record.inputGain = FloatAttr::get(record.inputGain.getType(),
                                        record.inputGain.getValueAsDouble() * change.caution);
    record.attachTo(reader.op);
  }
}

} // namespace tac::quantize
