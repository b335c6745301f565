// Chooses a factor, and perhaps an offset, for each channel of a tensor. The layers around the
// tensor take the inverse into their weights, so float results stay the same while rounding does
// less harm.
#pragma once

#include "quantization/WeightSample.h"

namespace tac::quantization {

struct EqualizedLayer {
  const FloatConstant *weights;
  bool isDepthwise;
  /// The ranges of the weights that belong to each channel of the tensor.
  llvm::ArrayRef<Range> ranges;
  /// How the weights will be rounded.
  Storage storage;
  bool isPerAxis;
  size_t blockSize;
  /// The noise at the model's outputs for each unit of relative error in the layer's result.
  double weightGain, inputGain;
  /// For a table that is also looked up: the noise for each unit of mean squared error in it.
  double lookupGain = 0;
};

struct EqualizationProblem {
  const ChannelStatistics *data;
  /// The number of steps in the range to which the data is rounded. With 0, it stays float.
  double steps;
  /// From 0 if that range is fixed by calibration, to 1 if the kernel finds one for each row.
  double perRow;
  bool mayCentre;
  llvm::SmallVector<EqualizedLayer, 3> readers;
  /// The layer that computes the tensor, if it is to take the factors.
  std::optional<EqualizedLayer> writer;
  const ChannelStatistics *writerInput = nullptr;
};

struct Equalization {
  /// The new tensor is `old * factors + offsets`. Either may be empty.
  std::vector<float> factors, offsets;
  /// The expected noise from the data and from the weights.
  double dataNoise = 0, weightNoise = 0;

  /// The factor by which `dataNoise` is above what the readers' input gains give.
  double caution = 1;

  double noise() const { return dataNoise + weightNoise; }
};

/// Returns the tensor as it is, and then the best change that was found, which may be none.
std::pair<Equalization, Equalization> bestEqualization(const EqualizationProblem &problem);

} // namespace tac::quantization
