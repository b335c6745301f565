// What calibration has seen of the rows that a layer reads.
#pragma once

#include "quantization/Parameters.h"

#include <vector>

namespace tac::quantization {

struct ChannelStatistics {
  /// Reads the layout of the statistics file. Returns nullopt if the sizes do not match, or if a
  /// number is unusable. The bytes must outlive the result.
  static std::optional<ChannelStatistics> read(llvm::StringRef bytes, size_t channels,
                                               size_t sampleRows, int64_t rows);
  /// The size of that layout, without padding.
  static size_t bytesFor(size_t channels, size_t sampleRows, bool hasCorrelations);

  size_t channels() const { return means.size(); }
  /// Whether enough rows were seen to fit weights to them.
  bool isRepresentative() const { return rows >= 16; }
  /// Returns the range that a scale must cover. After a `transform`, it leaves some room.
  Range range() const;
  /// Returns the mean squared step of a kernel that quantizes each row to 8 bits as it runs.
  double squaredRowStep() const;

  /// Makes these the statistics of `row * scales + offsets`. `offsets` may be empty.
  void transform(llvm::ArrayRef<float> scales, llvm::ArrayRef<float> offsets);

  int64_t rows = 0;
  /// By channel. A spread is a standard deviation, and is positive.
  std::vector<float> means, spreads, lows, highs;
  /// Some whole rows, one after another.
  std::vector<float> sample;
  /// By channel: the factor by which `transform` has scaled it.
  std::vector<float> factors;
  bool isTransformed = false;
  /// The strict lower triangle of the correlations before any `transform`, by rows, as 16-bit
  /// fractions. It is empty if they were not recorded.
  llvm::StringRef correlations;
};

} // namespace tac::quantization
