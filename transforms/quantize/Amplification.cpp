// All channels of a tensor are rounded with one step. A channel that varies little has large
// weights in the next layer, since a batch normalization was folded into them, and those weights
// amplify its rounding error (Nagel et al., 2019, "Data-Free Quantization"). A depthwise layer has
// no other channels to average that away.
//
// So each channel's gain is propagated backwards from the outputs, as for independent errors: a
// layer multiplies it by its squared weights, and a ReLU by the share of values that it passes. The
// constants are fitted to the noise that calibration measures in public image models.
#include "transforms/quantize/Amplification.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "transforms/quantize/Layers.h"
#include "transforms/quantize/Logits.h"
#include "transforms/quantize/Measurements.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <numeric>

using namespace mlir;

namespace tac::quantize {

double ordinaryPowerOf(Value tensor) {
  std::optional<quantization::Range> range = recordedRange(tensor);
  return range ? std::pow(range->joined({}).width() / kOrdinaryWidth, 2) : 0;
}

namespace {

/// A number for each index of a tensor's last axis. A single one stands for all.
using ByChannel = SmallVector<double, 1>;

double at(ArrayRef<double> values, size_t channel) { return values[channel % values.size()]; }

/// Returns the mean of the products, or the product of the means if the channels differ.
double meanOfProducts(ArrayRef<double> a, ArrayRef<double> b) {
  auto meanOf = [](ArrayRef<double> values) {
    return llvm::sum_of(values, 0.0) / static_cast<double>(values.size());
  };
  if (a.size() != b.size())
    return meanOf(a) * meanOf(b);
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / static_cast<double>(a.size());
}

/// Makes the values have `count` channels. If they had others, each gets their mean.
ByChannel withChannels(ByChannel values, size_t count) {
  return values.size() == count ? std::move(values) : ByChannel(count, meanOfProducts(values, 1.0));
}

/// Returns the share of each channel's values that no ReLU has clamped. The others have no error,
/// and pass none on. Without the channels' means, it is taken to be half.
ByChannel activeSharesOf(Value tensor) {
  // A channel whose mean is this share of the range is active for about 70% of its values.
  constexpr double kKnee = 0.05, kRelu6Limit = 6;
  std::optional<quantization::Range> range = recordedRange(tensor);
  if (!range || range->min != 0 || range->max <= 0)
    return {1};
  DenseF32ArrayAttr means = tfl::factsOf(tensor).channelMeans;
  if (!means && tensor.hasOneUse() && isa<tfl::PadOp>(*tensor.user_begin()))
    means = tfl::factsOf(tensor.user_begin()->getResult(0)).channelMeans;
  if (!means || means.empty())
    return {0.5};
  auto shareAt = [&](double distance) { return std::sqrt(distance / (distance + kKnee)); };
  return llvm::map_to_vector<1>(means.asArrayRef(), [&](float mean) {
    double level = std::clamp(mean / range->max, 0.0, 1.0);
    return shareAt(level) * (range->max == kRelu6Limit ? shareAt(1 - level) : 1);
  });
}

/// Returns the gain of each input channel, for the given gains of the output channels.
ByChannel throughWeights(const quantization::FloatConstant &weights, bool isDepthwise,
                         ByChannel gains) {
  // A larger layer has so many outputs that some of them stand for all.
  constexpr size_t kMostRead = 1 << 18;
  size_t columns = weights.shape.back();
  size_t outputs = isDepthwise ? columns : weights.shape.front();
  size_t rows = weights.count / columns;
  size_t stride = isDepthwise ? 1 : std::min(1 + (weights.count / kMostRead), outputs);
  size_t taps = isDepthwise ? rows : rows / outputs;
  gains = withChannels(std::move(gains), outputs);
  ByChannel sums(columns);
  std::vector<float> row(columns);
  size_t read = 0;
  for (size_t first = 0; first < rows; first += stride * taps, ++read)
    for (size_t tap = first; tap < first + taps; ++tap) {
      std::memcpy(row.data(), weights.values() + (tap * columns), columns * sizeof(float));
      for (size_t column = 0; column < columns; ++column)
        sums[column] += gains[isDepthwise ? column : first / taps] * row[column] * row[column];
    }
  if (!isDepthwise)
    for (double &sum : sums)
      sum *= static_cast<double>(columns) / static_cast<double>(read);
  return sums;
}

class Propagation {
public:
  explicit Propagation(quantization::WeightStore &store) : store(store) {}

  /// The op's users must have been visited.
  void visit(Operation *op) {
    ByChannel gains = {op->getNumResults() == 0 ? 1.0 : 0.0};
    ByChannel shares = {1};
    double bySoftmax = 1;
    for (Value result : op->getResults()) {
      ByChannel own = finish(result, shares);
      gains = op->getNumResults() == 1 ? std::move(own)
                                       : ByChannel{gains.front() + meanOfProducts(own, 1.0)};
      bySoftmax = std::max(bySoftmax, found.lookup(result).bySoftmax);
    }
    if (isa<tfl::SoftmaxOp>(op))
      bySoftmax = std::max(bySoftmax, softmaxFactorOf(op));
    for (OpOperand &use : op->getOpOperands())
      if (tfl::elementOf(use.get().getType()) && !tfl::isConstant(use.get()) &&
          !op->hasTrait<tfl::trait::ReadsShapeOnly>()) {
        double &known = found[use.get()].bySoftmax;
        known = std::max(known, bySoftmax);
        passBack(use, gains, shares);
      }
  }

  /// Records the tensor's amplification. Returns its gains, and sets its active shares.
  ByChannel finish(Value tensor, ByChannel &shares) {
    auto entry = pending.find(tensor);
    if (entry == pending.end())
      return {0};
    ByChannel gains = std::move(entry->second);
    pending.erase(entry);
    shares = activeSharesOf(tensor);
    found[tensor].ofRounding = meanOfProducts(gains, shares);
    return gains;
  }

  llvm::DenseMap<Value, Amplification> found;

private:
  /// An error in a logit is a relative error in its probability, unless that is near 1.
  static double softmaxFactorOf(Operation *op) {
    double beta = cast<tfl::SoftmaxOp>(op).getBeta().convertToDouble();
    double factor = beta * beta * ordinaryPowerOf(op->getOperand(0)) * doubtOf(op);
    return std::isfinite(factor) ? factor : 1;
  }

  void passBack(OpOperand &use, ByChannel gains, const ByChannel &shares) {
    Operation *op = use.getOwner();
    double before = ordinaryPowerOf(use.get());
    double after = op->getNumResults() == 1 ? ordinaryPowerOf(op->getResult(0)) : 0;
    std::optional<Layer> layer = Layer::of(op);
    const quantization::FloatConstant *weights = layer && layer->axis() && before > 0 && after > 0
                                                     ? store.floats(layer->weights->get())
                                                     : nullptr;
    bool isLayer = weights && weights->shape.size() > 1 && weights->count > 0;
    bool isLeaky = isa<tfl::PReluOp, tfl::LeakyReluOp>(op);
    bool isClamped = isa<tfl::AddOp, tfl::SubOp, tfl::ReluOp, tfl::Relu6Op>(op);
    bool isCopy = isa<tfl::PadOp, tfl::MaxPool2DOp>(op);
    // A range that shrinks further than this is that of a mask or a fill, and not of the data.
    constexpr double kMostShrinking = 100 * 100;
    bool keepsError =
        before > 0 && before < kMostShrinking * after && (isLeaky || isClamped || isCopy);
    if (!isLayer && !keepsError) {
      // Other ops are taken to keep a relative error, along whichever path keeps the most.
      if (!op->hasTrait<tfl::trait::Elementwise>())
        gains = withChannels(std::move(gains), 1);
      return merge(use.get(), std::move(gains), [](double a, double b) { return std::max(a, b); });
    }
    double factor = before / after * (isLeaky ? 0.5 : 1);
    // Real errors are not independent, so the misjudgements of many layers would multiply without
    // bound. Each layer therefore keeps only the root of the amplification that follows it.
    if (double whole = meanOfProducts(gains, shares); isLayer && whole > 0)
      factor /= std::sqrt(whole);
    if (shares.size() > 1 && !isCopy)
      gains = withChannels(std::move(gains), shares.size());
    for (auto [channel, gain] : llvm::enumerate(gains))
      gain *= factor * (isCopy ? 1 : at(shares, channel));
    if (isLayer)
      gains = throughWeights(*weights, layer->isDepthwise(), std::move(gains));
    merge(use.get(), std::move(gains), std::plus<>());
  }

  void merge(Value tensor, ByChannel gains, function_ref<double(double, double)> combine) {
    // Weights that are not finite, or ranges that are far apart, must not make the sums overflow.
    constexpr double kMostGain = 1e30;
    SmallVector<int64_t, 6> shape = tfl::workingShape(tensor);
    if (shape.empty() || std::cmp_not_equal(shape.back(), gains.size()))
      gains = withChannels(std::move(gains), 1);
    ByChannel &known = pending.try_emplace(tensor, 1, 0.0).first->second;
    if (known.size() < gains.size())
      std::swap(known, gains);
    for (auto [channel, gain] : llvm::enumerate(known))
      gain = std::fmin(combine(gain, at(gains, channel)), kMostGain);
  }

  quantization::WeightStore &store;
  /// The gains of the tensors whose producers are still to be visited. A channel's gain is that of
  /// the whole tensor if all channels were like it.
  llvm::DenseMap<Value, ByChannel> pending;
};

} // namespace

llvm::DenseMap<Value, Amplification> amplificationsIn(ModuleOp module,
                                                      quantization::WeightStore &store) {
  Propagation propagation(store);
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    for (Operation &op : llvm::reverse(function.front()))
      if (!tfl::isSource(&op))
        propagation.visit(&op);
    ByChannel shares;
    for (Value input : function.getArguments())
      propagation.finish(input, shares);
  }
  return std::move(propagation.found);
}

} // namespace tac::quantize
