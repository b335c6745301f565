// Quantizes arrays of floats to stored integers.
#pragma once

#include "quantization/Parameters.h"

namespace tac::quantization {

/// A tensor as outer x channels x inner, where each channel has parameters of its own.
struct Layout {
  size_t outer = 1, channels = 1, inner = 1;

  /// With no axis, there is one channel.
  static Layout of(llvm::ArrayRef<int64_t> shape, std::optional<size_t> axis);
  size_t size() const { return outer * channels * inner; }
};

/// Rounds to nearest with ties away from zero, saturates, and treats NaN as zero. Up to 8 bits the
/// arithmetic is in f32, with the zero point added before rounding.
int64_t quantizeValue(float value, Parameters parameters, Storage storage);

inline size_t packedBytes(size_t count, Storage storage) {
  return ((count * storage.bits) + 7) / 8;
}

/// Writes `packedBytes` bytes, laid out as in a file. `values` need not be aligned.
void quantizeValues(const float *values, Layout layout, llvm::ArrayRef<Parameters> channels,
                    Storage storage, char *out);

/// Returns, for each channel, the sum of each element's rounding error times its column's factor.
/// `stored` holds `values` quantized to 8 bits, and `factors` is indexed by the last axis.
std::vector<float> weightedErrors(const float *values, const char *stored, Layout layout,
                                  llvm::ArrayRef<Parameters> channels, Storage storage,
                                  llvm::ArrayRef<float> factors);

/// Returns each channel's range, extended to include zero. NaNs are ignored.
std::vector<Range> rangesOf(const float *values, Layout layout);

} // namespace tac::quantization
