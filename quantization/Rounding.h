// Rounds a layer's weights so that its results change least, and measures by how much they do.
#pragma once

#include "quantization/ChannelStatistics.h"

#include <memory>

namespace tac::quantization {

/// A layer's weights as a matrix. Each output channel has `taps` consecutive rows, and each row has
/// one weight for each input channel.
struct WeightRows {
  /// The pointer may be unaligned.
  const float *values;
  size_t channels, taps, columns;

  size_t rows() const { return channels * taps; }
  size_t channelSize() const { return taps * columns; }
};

/// The values that weights can take.
struct Grid {
  Storage storage;
  /// One entry, one for each channel, or one for each block of each row.
  std::vector<Parameters> parameters;
  /// If not 0, the number of columns in a block.
  size_t blockSize = 0;
};

/// The correlations of a layer's input channels, in the form that error compensation needs.
struct FactoredCorrelations {
  /// Returns null if the statistics have no usable correlations.
  static std::unique_ptr<FactoredCorrelations> of(const ChannelStatistics &statistics);

  /// The channels, from the least spread to the greatest.
  std::vector<uint32_t> order;
  /// The Cholesky factor of the correlations in that order, by columns.
  std::vector<float> lower;
};

/// What is known of the layer's input. With no statistics, all channels count alike.
struct InputModel {
  const ChannelStatistics *statistics = nullptr;
  /// If set, each rounding error is compensated by the weights that are rounded after it.
  const FactoredCorrelations *correlations = nullptr;
};

struct RoundedWeights {
  /// One byte for each weight, even if it has fewer bits.
  std::vector<char> stored;
  /// By output channel: the variance of the error in its result, and the mean of that error.
  std::vector<float> variances, shifts;
  /// The mean squared error of the weights themselves.
  double meanSquare = 0;
};

RoundedWeights roundWeights(WeightRows weights, const Grid &grid, InputModel input);

/// Returns the symmetric scale of each channel with the least error in its result. It may clip.
std::vector<Parameters> clippingScales(WeightRows weights, Storage storage, InputModel input);
/// Does the same for blocks. The scales are exact in both f16 and bf16, which kernels store them
/// in.
Grid blockGrid(WeightRows weights, Storage storage, size_t blockSize, InputModel input);

/// For each channel, the variance of its result if the inputs were independent.
std::vector<float> signalsOf(WeightRows weights, InputModel input);

} // namespace tac::quantization
