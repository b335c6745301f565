// Computes scales and zero points from ranges. A real value is scale * (stored - zeroPoint). The
// scheme is that of Jacob et al., "Quantization and training of neural networks for efficient
// integer-arithmetic-only inference" (2018).
#pragma once

#include "mlir/IR/Types.h"

#include <algorithm>

namespace tac::quantization {

struct Range {
  double min = 0, max = 0;

  double width() const { return max - min; }
  double magnitude() const { return std::max(-min, max); }
  Range joined(Range other) const { return {std::min(min, other.min), std::max(max, other.max)}; }
  bool operator==(const Range &) const = default;
};

/// Integers of 4, 8, 16, 32 or 64 bits.
struct Storage {
  unsigned bits = 8;
  bool isSigned = true;
  /// Leaves out the lowest value, so that the range is symmetric.
  bool isNarrow = false;

  int64_t least() const;
  int64_t most() const;
  Storage narrowed() const { return {bits, isSigned, true}; }
  bool operator==(const Storage &) const = default;
};

struct Parameters {
  double scale = 1;
  int64_t zeroPoint = 0;

  bool operator==(const Parameters &) const = default;
};

/// Returns asymmetric parameters. The range is extended to include zero, and the zero point is
/// nudged to an integer. With `usesFloat` the arithmetic is in f32, as in TensorFlow's first
/// quantizer.
Parameters affineParameters(Range range, Storage storage, bool usesFloat = false);
/// Returns parameters whose zero point is the middle of the storage range.
Parameters symmetricParameters(Range range, Storage storage, bool usesFloat = false);
/// Returns affine parameters, or symmetric ones for 16 bits and more, as the kernels require.
Parameters activationParameters(Range range, Storage storage, bool usesFloat = false);
/// Returns the parameters of a kernel's fixed output range. The largest representable value is one
/// step below `range.max`.
Parameters fixedParameters(Range range, Storage storage);

/// Returns the smallest weight scale at which the bias uses at most half of the accumulator's
/// range.
double weightScaleForBias(double bias, double inputScale, Storage biasStorage);

Range representedRange(Parameters parameters, Storage storage);
/// Keeps the zero point, and makes the range `factor` times as wide.
inline Parameters rescaled(Parameters parameters, double factor) {
  return {parameters.scale * factor, parameters.zeroPoint};
}
/// Converts parameters to cover the same range in another storage type. Between i8 and u8 this is
/// exact. A wider type also covers the values that round into that range.
Parameters recast(Parameters parameters, Storage from, Storage to);

/// The MLIR element type, with the scale rounded to f32.
mlir::Type typeOf(Parameters parameters, Storage storage, mlir::MLIRContext *context);
mlir::Type typeOf(llvm::ArrayRef<Parameters> channels, int axis, Storage storage,
                  mlir::MLIRContext *context);
/// Returns nullopt unless the type, or its element type, is quantized per tensor.
std::optional<std::pair<Parameters, Storage>> parametersOf(mlir::Type type);

} // namespace tac::quantization
