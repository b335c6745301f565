// The candidates are those of Nagel et al., "Data-free quantization through weight equalization and
// bias correction" (2019), which even out the weights of two layers, and of Xiao et al.,
// "SmoothQuant" (2023), which move some of the data's unevenness into the weights. Each helps some
// layers and hurts others, so each is measured by rounding a sample of the weights.
#include "quantization/Equalization.h"

#include "quantization/Values.h"

#include <cmath>

namespace tac::quantization {

namespace {

using Magnitudes = std::vector<double>;

constexpr size_t kThinning = 32;
constexpr double kLargestFactor = 1024;
/// A channel whose spread is below this share of the largest counts as dead.
constexpr double kLeastLiveSpread = 0x1p-12;
/// Each of the two changes must lower the noise to this share, since it may cost an op.
constexpr double kWorthAChange = 0.9;

double medianOf(Magnitudes values) {
  auto middle = values.begin() + (std::ssize(values) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

class Search {
public:
  explicit Search(const EqualizationProblem &problem)
      : problem(problem), data(*problem.data), channels(data.channels()) {
    auto sampleOf = [](const EqualizedLayer &layer) {
      return WeightSample(*layer.weights, layer.isDepthwise ? layer.weights->shape.size() - 1 : 0,
                          layer.isPerAxis ? kThinning : kThinning / 4);
    };
    for (const EqualizedLayer &reader : problem.readers)
      samples.push_back(sampleOf(reader));
    if (problem.writer)
      samples.push_back(sampleOf(*problem.writer));
  }

  std::pair<Equalization, Equalization> run() {
    plain = measure({}, /*centres=*/false);
    best = plain;
    bestScore = plain.noise();
    Magnitudes weights = magnitudesOf(problem.readers);
    if (problem.writer)
      consider(blend(weights, 0.5, magnitudesOf(*problem.writer), 0.5), /*centres=*/false);
    for (bool centres : {false, true}) {
      if (centres && !problem.mayCentre)
        break;
      if (centres)
        consider({}, centres);
      for (bool usesPeaks : {false, true}) {
        Magnitudes own = dataMagnitudes(usesPeaks, centres);
        for (double strength : {0.25, 0.5, 0.75, 1.0})
          consider(blend(weights, 1 - strength, own, strength), centres);
        for (double strength : {0.25, 0.5})
          consider(blend(weights, 0, own, strength), centres);
      }
    }
    return {std::move(plain), std::move(best)};
  }

private:
  /// Raises small magnitudes, so that a channel which is nearly unused gets no extreme factor.
  Magnitudes floored(Magnitudes values, double share) const {
    double least =
        std::max(share * medianOf(ofLiveChannels(values)), *llvm::max_element(values) / 0x1p20);
    for (double &value : values)
      value = std::max({value, least, 0x1p-100});
    return values;
  }

  Magnitudes magnitudesOf(llvm::ArrayRef<EqualizedLayer> layers) const {
    Magnitudes result(channels);
    for (const EqualizedLayer &layer : layers)
      for (auto [own, range] : llvm::zip_equal(result, layer.ranges))
        own = std::max(own, range.magnitude());
    return floored(std::move(result), 0);
  }

  Magnitudes dataMagnitudes(bool usesPeaks, bool centres) const {
    Magnitudes result;
    for (size_t channel = 0; channel < channels; ++channel) {
      double centre = centres ? data.means[channel] : 0;
      result.push_back(usesPeaks
                           ? std::max(centre - data.lows[channel], data.highs[channel] - centre)
                           : std::hypot(data.spreads[channel], data.means[channel] - centre));
    }
    if (!problem.writer)
      return floored(std::move(result), 0.25);
    // A channel that was quiet in calibration may be as loud as its weights allow on other data.
    Magnitudes rows = magnitudesOf(*problem.writer);
    for (auto [own, row] : llvm::zip_equal(result, rows))
      own /= row;
    result = floored(std::move(result), 0.5);
    for (auto [own, row] : llvm::zip_equal(result, rows))
      own *= row;
    return result;
  }

  /// Returns the values of the channels whose data varies. In a pruned network most channels are
  /// dead. Their factors are extreme, and a median among them would shrink the live channels until
  /// their weights round to zero.
  Magnitudes ofLiveChannels(const Magnitudes &values) const {
    double least = *llvm::max_element(data.spreads) * kLeastLiveSpread;
    Magnitudes live;
    for (auto [value, spread] : llvm::zip_equal(values, data.spreads))
      if (spread >= least)
        live.push_back(value);
    return live;
  }

  /// Returns `above ^ a / below ^ b`, with a median of 1 over the live channels.
  std::vector<float> blend(const Magnitudes &above, double a, const Magnitudes &below,
                           double b) const {
    Magnitudes wanted;
    for (size_t channel = 0; channel < channels; ++channel)
      wanted.push_back(std::pow(above[channel], a) / std::pow(below[channel], b));
    double median = medianOf(ofLiveChannels(wanted));
    std::vector<float> factors;
    for (double factor : wanted)
      factors.push_back(
          static_cast<float>(std::clamp(factor / median, 1 / kLargestFactor, kLargestFactor)));
    return factors;
  }

  void consider(std::vector<float> factors, bool centres) {
    int changes = (factors.empty() ? 0 : 1) + (centres ? 1 : 0);
    Equalization own = measure(std::move(factors), centres);
    if (double score = own.noise() / std::pow(kWorthAChange, changes); score < bestScore) {
      bestScore = score;
      best = std::move(own);
    }
  }

  /// Rounds the sample, whose weights have been multiplied by `scaling` for each tensor channel.
  static WeightError errorOf(const EqualizedLayer &layer, const WeightSample &sample,
                             llvm::ArrayRef<float> scaling, InputModel input) {
    WeightRows rows = sample.rows();
    if (layer.blockSize != 0)
      return sample.measure(blockGrid(rows, layer.storage, layer.blockSize, input), input);
    std::vector<Range> ranges(1);
    if (layer.isPerAxis)
      ranges = rangesOf(rows.values, {1, rows.channels, rows.channelSize()});
    else
      for (auto [range, factor] : llvm::zip_equal(layer.ranges, scaling))
        ranges.front() = ranges.front().joined({range.min * factor, range.max * factor});
    Grid grid{layer.storage};
    for (Range range : ranges)
      grid.parameters.push_back(layer.storage.isSigned ? symmetricParameters(range, layer.storage)
                                                       : affineParameters(range, layer.storage));
    return sample.measure(grid, input);
  }

  double varianceOf(const ChannelStatistics &changed) const {
    if (problem.steps == 0)
      return 0;
    double whole = std::pow(changed.range().joined({}).width() / problem.steps, 2);
    double perRow = problem.perRow == 0 ? 1 : changed.squaredRowStep();
    return std::pow(whole, 1 - problem.perRow) * std::pow(perRow, problem.perRow) / 12;
  }

  /// The gains take a channel to matter as much as its weights are large, but later layers may
  /// cancel what large weights add. This returns how much errors of one size grow if all channels
  /// matter alike, either as they are or in proportion to their spreads.
  double errorGrowth(llvm::ArrayRef<float> inverses) const {
    double alike = 0;
    double relativeAfter = 0;
    double relativeBefore = 0;
    for (auto [inverse, spread] : llvm::zip_equal(inverses, data.spreads)) {
      alike += inverse * inverse / static_cast<double>(channels);
      relativeAfter += std::pow(double{inverse} / spread, 2);
      relativeBefore += std::pow(1.0 / spread, 2);
    }
    return std::min(alike, relativeAfter / relativeBefore);
  }

  Equalization measure(std::vector<float> wanted, bool centres) const {
    bool isChanged = !wanted.empty() || centres;
    Equalization result{std::move(wanted)};
    std::vector<float> factors = result.factors;
    factors.resize(channels, 1);
    std::vector<float> inverses;
    double meanSquare = 0;
    for (auto [factor, mean] : llvm::zip_equal(factors, data.means)) {
      inverses.push_back(1 / factor);
      meanSquare += factor * factor / static_cast<double>(channels);
      if (centres)
        result.offsets.push_back(-mean * factor);
    }
    ChannelStatistics changed = data;
    if (isChanged)
      changed.transform(factors, result.offsets);
    double variance = varianceOf(changed);
    for (auto [reader, original] : llvm::zip(problem.readers, samples)) {
      WeightSample sample = original;
      InputModel input{reader.isDepthwise ? nullptr : &changed};
      if (reader.isDepthwise)
        sample.scaleChannels(inverses);
      else
        sample.scaleColumns(inverses);
      WeightError error = errorOf(reader, sample, inverses, input);
      result.weightNoise += (reader.weightGain * error.relative) +
                            (reader.lookupGain * error.meanSquare * meanSquare);
      result.dataNoise +=
          reader.inputGain *
          relativeError(reader.isDepthwise ? depthwiseRatios(changed) : sample.inputRatios(input),
                        variance);
    }
    if (isChanged && result.dataNoise > 0) {
      double cautious = plain.dataNoise * variance / varianceOf(data) * errorGrowth(inverses);
      result.caution = std::max(cautious / result.dataNoise, 1.0);
      result.dataNoise *= result.caution;
    }
    if (problem.writer && !problem.writer->isPerAxis) {
      WeightSample sample = samples.back();
      sample.scaleChannels(factors);
      InputModel input{problem.writer->isDepthwise ? nullptr : problem.writerInput};
      result.weightNoise +=
          problem.writer->weightGain * errorOf(*problem.writer, sample, factors, input).relative;
    }
    return result;
  }

  const EqualizationProblem &problem;
  const ChannelStatistics &data;
  size_t channels;
  /// Those of the readers, and then that of the writer.
  std::vector<WeightSample> samples;
  Equalization plain, best;
  double bestScore = 0;
};

} // namespace

std::pair<Equalization, Equalization> bestEqualization(const EqualizationProblem &problem) {
  return Search(problem).run();
}

} // namespace tac::quantization
