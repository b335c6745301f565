// Some output channels of a layer's weights, on which a way to round is measured before it is used.
#pragma once

#include "quantization/FloatConstants.h"
#include "quantization/Rounding.h"

namespace tac::quantization {

struct WeightError {
  /// The variance of the error in a channel's result over that of the result, averaged over the
  /// channels. `shift` is the same for the squared mean of the error, which a bias can take back.
  double relative = 0, shift = 0;
  /// The mean squared error of the weights themselves.
  double meanSquare = 0;
};

class WeightSample {
public:
  /// `axis` counts the output channels, and is the first or the last. With none, each row of the
  /// last axis counts as a channel. About one weight in `thinning` is taken.
  WeightSample(const FloatConstant &weights, std::optional<size_t> axis, size_t thinning);

  WeightRows rows() const { return {values.data(), indices.size(), taps, columns}; }
  /// The sampled channels' positions among all channels.
  llvm::ArrayRef<size_t> channels() const { return indices; }
  /// Returns the part of a per-tensor or per-channel grid that belongs to the sample.
  Grid partOf(Storage storage, llvm::ArrayRef<Parameters> all) const;

  WeightError measure(const Grid &grid, InputModel input) const;
  /// Returns, for each channel, the relative error in its result if each input has an error of
  /// variance 1.
  std::vector<float> inputRatios(InputModel input) const;

  /// Multiplies the weights by a factor for each of all channels, or for each column.
  void scaleChannels(llvm::ArrayRef<float> factors);
  void scaleColumns(llvm::ArrayRef<float> factors);

private:
  std::vector<float> values;
  std::vector<size_t> indices;
  size_t taps = 1, columns = 1;
};

/// Returns the mean of `ratios` times `variance`, where no channel counts for more than 1.
double relativeError(llvm::ArrayRef<float> ratios, double variance);
/// Returns the input ratios of a layer in which each result depends on one channel.
std::vector<float> depthwiseRatios(const ChannelStatistics &input);

/// Returns weights whose first axis counts the output channels as a matrix.
WeightRows rowsOf(const FloatConstant &weights);

} // namespace tac::quantization
