// The inner loops of 8-bit quantization, once for each instruction set.
#pragma once

#include <cstddef>
#include <vector>

namespace tac::quantization {

struct ByteGrid {
  /// One of each, or with `isPerElement`, one for each value.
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
  /// Gives the bits of `quantizeValue`.
  void (*quantize)(const float *values, size_t count, ByteGrid grid, char *out);
  /// Widens one range to hold the values, or with `isPerElement`, one range for each.
  void (*widen)(const float *values, size_t count, bool isPerElement, float *lows, float *highs);
  /// The sum of (real value of stored - value) x factor. Every instruction set gives the same bits.
  float (*weighErrors)(const float *values, const char *stored, size_t count, const float *factors,
                       StoredBytes form);
};

/// Those that this processor runs, the fastest first.
const std::vector<Kernels> &supportedKernels();

} // namespace tac::quantization
