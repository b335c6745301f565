// The SIMD inner loops of quantization, compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <vector>

namespace tac::quantization {

struct ByteQuantParams {
  /// A single scale and zero point or, with `isPerElement`, one of each per value.
  const float *scales, *zeroPoints;
  bool isPerElement;
  float least, most;
};

struct StoredBytes {
  float scale;
  int zeroPoint;
  bool isSigned;
};

struct Kernels {
  const char *name;
  /// Quantizes values, with results bit-identical to `quantizeValue`.
  void (*quantize)(const float *values, size_t count, ByteQuantParams grid, char *out);
  /// Widens one range to hold the values, or with `isPerElement`, one range for each.
  void (*widen)(const float *values, size_t count, bool isPerElement, float *lows, float *highs);
  /// Returns the sum of (dequantized - value) * factor, bit-identical on every instruction set.
  float (*weighErrors)(const float *values, const char *stored, size_t count, const float *factors,
                       StoredBytes form);
  /// Rounds values to f16, to nearest with ties to even.
  void (*toHalves)(const float *values, size_t count, char *out);
};

/// Returns the kernels that this CPU supports, fastest first.
const std::vector<Kernels> &supportedKernels();

} // namespace tac::quantization
