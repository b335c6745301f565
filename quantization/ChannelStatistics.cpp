#include "quantization/ChannelStatistics.h"

#include <cfloat>
#include <cmath>
#include <cstring>

namespace tac::quantization {

size_t ChannelStatistics::bytesFor(size_t channels, size_t sampleRows, bool hasCorrelations) {
  constexpr size_t kSummaryRows = 4;
  return ((kSummaryRows + sampleRows) * channels * sizeof(float)) +
         (hasCorrelations ? channels * (channels - 1) / 2 * sizeof(int16_t) : 0);
}

std::optional<ChannelStatistics> ChannelStatistics::read(llvm::StringRef bytes, size_t channels,
                                                         size_t sampleRows, int64_t rows) {
  if (channels == 0 || sampleRows == 0 || channels > bytes.size() || sampleRows > bytes.size() ||
      (bytes.size() != bytesFor(channels, sampleRows, false) &&
       bytes.size() != bytesFor(channels, sampleRows, true)))
    return std::nullopt;
  bool isFinite = true;
  auto take = [&](size_t count) {
    std::vector<float> values(count);
    std::memcpy(values.data(), bytes.data(), count * sizeof(float));
    bytes = bytes.drop_front(count * sizeof(float));
    isFinite &= llvm::all_of(values, [](float value) { return std::isfinite(value); });
    return values;
  };
  ChannelStatistics result{.rows = rows,
                           .means = take(channels),
                           .spreads = take(channels),
                           .lows = take(channels),
                           .highs = take(channels),
                           .sample = take(channels * sampleRows),
                           .factors = std::vector<float>(channels, 1),
                           .correlations = bytes};
  if (!isFinite || *llvm::min_element(result.spreads) <= 0)
    return std::nullopt;
  return result;
}

Range ChannelStatistics::range() const {
  // Once the channels are even, each is about to exceed the range on other samples, and not just
  // the widest. So each reaches as far as it would have with as many values as all of them have.
  constexpr double kTailExponent = 0.75;
  double seen = std::log(static_cast<double>(rows) + 2);
  double all = seen + std::log(static_cast<double>(channels()));
  double room = isTransformed ? std::pow(all / seen, kTailExponent) - 1 : 0;
  Range range{INFINITY, -INFINITY};
  for (auto [mean, low, high] : llvm::zip_equal(means, lows, highs))
    range = range.joined({low < 0 ? low - (room * (mean - low)) : low,
                          high > 0 ? high + (room * (high - mean)) : high});
  return range;
}

double ChannelStatistics::squaredRowStep() const {
  constexpr double kSteps = 255;
  double sum = 0;
  for (llvm::ArrayRef<float> rest = sample; !rest.empty(); rest = rest.drop_front(channels())) {
    auto [least, most] = std::ranges::minmax(rest.take_front(channels()));
    sum += std::pow(Range{least, most}.joined({}).width() / kSteps, 2);
  }
  return sum * static_cast<double>(channels()) / static_cast<double>(sample.size());
}

void ChannelStatistics::transform(llvm::ArrayRef<float> scales, llvm::ArrayRef<float> offsets) {
  isTransformed = true;
  for (size_t channel = 0; channel < channels(); ++channel) {
    float scale = scales[channel];
    auto map = [&](float &value) {
      value = (value * scale) + (offsets.empty() ? 0 : offsets[channel]);
    };
    map(means[channel]);
    map(lows[channel]);
    map(highs[channel]);
    if (scale < 0)
      std::swap(lows[channel], highs[channel]);
    for (size_t index = channel; index < sample.size(); index += channels())
      map(sample[index]);
    spreads[channel] = std::max(spreads[channel] * std::abs(scale), std::sqrt(FLT_MIN));
    factors[channel] *= scale;
  }
}

} // namespace tac::quantization
