#include "quantization/WeightSample.h"

#include <cmath>
#include <cstring>

namespace tac::quantization {

WeightRows rowsOf(const FloatConstant &weights) {
  size_t channels = weights.shape.front();
  size_t columns = weights.shape.size() > 1 ? weights.shape.back() : 1;
  return {weights.values(), channels, weights.count / channels / columns, columns};
}

WeightSample::WeightSample(const FloatConstant &weights, std::optional<size_t> axis,
                           size_t thinning) {
  constexpr size_t kLeastChannels = 8;
  constexpr size_t kLeastWeights = 1024;
  size_t last = weights.shape.empty() ? 1 : weights.shape.back();
  bool isLastAxis = axis.value_or(0) != 0;
  size_t all = weights.count / last;
  columns = last;
  if (isLastAxis) {
    std::swap(all, columns);
  } else if (axis) {
    WeightRows whole = rowsOf(weights);
    std::tie(all, taps, columns) = std::tuple(whole.channels, whole.taps, whole.columns);
  }
  size_t size = taps * columns;
  size_t count = std::min(all, std::max({all / thinning, kLeastChannels, kLeastWeights / size}));
  values.resize(count * size);
  for (size_t index = 0; index < count; ++index) {
    size_t channel = indices.emplace_back(((2 * index) + 1) * all / (2 * count));
    if (!isLastAxis)
      std::memcpy(&values[index * size], weights.values() + (channel * size), size * sizeof(float));
    for (size_t column = 0; isLastAxis && column < size; ++column)
      values[(index * size) + column] = weights.at((column * all) + channel);
  }
}

Grid WeightSample::partOf(Storage storage, llvm::ArrayRef<Parameters> all) const {
  Grid grid{storage};
  for (size_t channel : indices)
    grid.parameters.push_back(all[channel % all.size()]);
  return grid;
}

WeightError WeightSample::measure(const Grid &grid, InputModel input) const {
  RoundedWeights rounded = roundWeights(rows(), grid, input);
  WeightError error{.meanSquare = rounded.meanSquare};
  auto count = static_cast<double>(indices.size());
  std::vector<float> signals = signalsOf(rows(), input);
  // Training leaves some channels with next to no weights, and nothing depends on those.
  constexpr double kDeadShare = 1e-8;
  double least = kDeadShare * llvm::sum_of(signals, 0.0) / count;
  for (auto [own, variance, shift] : llvm::zip_equal(signals, rounded.variances, rounded.shifts))
    if (double signal = std::fmax(own, least); own > 0) {
      error.relative += std::fmin(variance / signal, 1) / count;
      error.shift += std::fmin(shift * shift / signal, 1) / count;
    }
  return error;
}

std::vector<float> WeightSample::inputRatios(InputModel input) const {
  std::vector<float> ratios = signalsOf(rows(), {});
  std::vector<float> signals = signalsOf(rows(), input);
  for (auto [ratio, signal] : llvm::zip_equal(ratios, signals))
    ratio = signal > 0 ? ratio / signal : 0;
  return ratios;
}

void WeightSample::scaleChannels(llvm::ArrayRef<float> factors) {
  for (auto [index, value] : llvm::enumerate(values))
    value *= factors[indices[index / (taps * columns)]];
}

void WeightSample::scaleColumns(llvm::ArrayRef<float> factors) {
  for (size_t row = 0; row < values.size(); row += columns)
    for (size_t column = 0; column < columns; ++column)
      values[row + column] *= factors[column];
}

double relativeError(llvm::ArrayRef<float> ratios, double variance) {
  double sum = 0;
  for (float ratio : ratios)
    sum += std::fmin(ratio * variance, 1);
  return ratios.empty() ? 0 : sum / static_cast<double>(ratios.size());
}

std::vector<float> depthwiseRatios(const ChannelStatistics &input) {
  std::vector<float> ratios;
  for (auto [spread, low, high] : llvm::zip_equal(input.spreads, input.lows, input.highs))
    ratios.push_back(low == high ? 0 : 1 / (spread * spread));
  return ratios;
}

} // namespace tac::quantization
