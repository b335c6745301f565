// Estimates the SNR after requantizing weights. With uncorrelated inputs, a channel's signal power
// is proportional to the sum of its squared weights, and its noise power to the sum of their
// squared errors. Both are capped by what the result's range can hold, so that a few channels with
// large weights do not hide the loss in the others. The layers' noise-to-signal ratios are summed.
// docs/figures.md compares the estimate with measurements.
#include "transforms/quantize/SecondRounding.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"
#include "transforms/quantize/AccuracyFloor.h"
#include "transforms/quantize/NoiseModel.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace mlir;

namespace tac::quantize {

namespace {

/// Sums of squares, by output channel.
struct Powers {
  std::vector<double> signal, noise;
};

Powers powersOf(const quantization::FloatConstant &weights, size_t axis, Type element) {
  quantization::Layout layout = quantization::Layout::of(weights.shape, axis);
  tfl::Affine grid = tfl::affineOf(element);
  quantization::Storage storage{8, tfl::elementOf(element) == tfl::Element::I8, /*isNarrow=*/true};
  Powers powers{std::vector<double>(layout.channels), std::vector<double>(layout.channels)};
  for (size_t index = 0; index < weights.count; ++index) {
    size_t channel = index / layout.inner % layout.channels;
    size_t own = channel % grid.scales.size();
    quantization::Parameters parameters{grid.scales[own], grid.zeroPoints[own]};
    double value = weights.at(index);
    int64_t stored = quantization::quantizeValue(weights.at(index), parameters, storage);
    double error = (parameters.scale * static_cast<double>(stored - parameters.zeroPoint)) - value;
    powers.signal[channel] += value * value;
    powers.noise[channel] += error * error;
  }
  return powers;
}

/// Returns the cap on one channel's power, in the units of `Powers`.
double ceilingOf(tfl::Operator op, const OpFormat &format, std::vector<double> signal) {
  // Fitted to the public 8-bit models.
  constexpr double kShareOfRange = 0.4;
  size_t position =
      llvm::find(op.getFacts().operandRoles, tfl::Role::Data) - op.getFacts().operandRoles.begin();
  if (format.results.front() && position < format.operands.size() &&
      format.operands[position].element) {
    double ratio = tfl::affineOf(format.results.front()).scales.front() /
                   tfl::affineOf(format.operands[position].element).scales.front();
    return kShareOfRange * ratio * ratio;
  }
  // Float activations have no quantized range, so use the median channel as the cap.
  auto median = signal.begin() + (std::ssize(signal) / 2);
  std::ranges::nth_element(signal, median);
  return *median;
}

/// Returns the end of the op's name. Converters name a fused layer after all its parts, and the
/// last is the most informative.
std::string shortNameOf(Operation *op) {
  constexpr size_t kLongest = 60;
  StringRef name = tfl::withoutFormSuffix(tfl::opName(op));
  return (name.size() > kLongest ? "..." : "") + quote(name.take_back(kLongest));
}

} // namespace

double secondRoundingNoise(tfl::Operator op, const OpFormat &format,
                           quantization::WeightStore &store) {
  double total = 0;
  for (auto [use, own] : llvm::zip_equal(op->getOpOperands(), format.operands)) {
    if (op.getFacts().operandRole(use.getOperandNumber()) != tfl::Role::Weights || !own.values ||
        !isa<quant::QuantizedType, tfl::RawQuantizedType>(own.element))
      continue;
    Value source = tfl::constantSource(use.get())->getResult(0);
    const quantization::FloatConstant &weights = *store.floats(use.get());
    if (!tfl::isQuantized(source) || getElementTypeOrSelf(source) == own.element ||
        weights.shape.empty() || weights.count == 0)
      continue;
    if (quantization::weightStorageOf(own.element).bits != 8) {
      total += own.error.relative;
      continue;
    }
    size_t axis = std::min<size_t>(op.getQuantizationSpec().weightAxis, weights.shape.size() - 1);
    Powers powers = powersOf(weights, axis, own.element);
    double ceiling = ceilingOf(op, format, powers.signal);
    auto sum = [&](ArrayRef<double> channels) {
      return llvm::sum_of(
          llvm::map_range(channels, [&](double x) { return std::min(x, ceiling); }));
    };
    if (sum(powers.signal) > 0)
      total += sum(powers.noise) / sum(powers.signal);
  }
  return total;
}

LogicalResult checkSecondRounding(ModuleOp module, const OpFormats &formats, const Options &options,
                                  quantization::WeightStore &store) {
  constexpr size_t kMaxNamed = 3;
  if (options.minSnrDb == -INFINITY)
    return success();
  SmallVector<std::pair<double, Operation *>, 0> layers;
  for (const auto &[op, format] : formats)
    if (double noise = secondRoundingNoise(cast<tfl::Operator>(op), format, store); noise > 0)
      layers.emplace_back(noise, op);
  Location nowhere = UnknownLoc::get(module.getContext());
  if (layers.empty())
    return success();
  double expected = decibelsOf(llvm::sum_of(llvm::make_first_range(layers)));
  double floor = AccuracyFloor::of(module, options).toleratedDb;
  if (expected >= floor)
    return success();

  auto named = MutableArrayRef(layers).take_front(kMaxNamed);
  std::partial_sort(layers.begin(), named.end(), layers.end(),
                    [](const auto &a, const auto &b) { return a.first > b.first; });
  auto worst = llvm::map_to_vector(named, [](const auto &layer) {
    return llvm::formatv("{0} ({1} dB)", shortNameOf(layer.second),
                         std::lround(decibelsOf(layer.first)))
        .str();
  });
  return emitError(
      nowhere,
      llvm::formatv("--quantize={0} would round its 8-bit weights again, for an expected SNR of "
                    "{1} dB, under the floor of {2}; the worst {3} {4}. Keep {5} with "
                    "--keep-float, quantize the float model instead, or insist with --min-snr=off",
                    nameOf(options.scheme), std::lround(std::floor(expected)),
                    llvm::format("%g", floor), worst.size() == 1 ? "layer is" : "layers are",
                    llvm::join(worst, ", "),
                    worst.size() == 1 ? "it as it is" : "such layers as they are"));
}

} // namespace tac::quantize
