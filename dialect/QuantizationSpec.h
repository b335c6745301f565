// What an op's quantized kernels demand. Quantization.td has the values.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <array>
#include <cmath>

namespace tac::tfl {

/// How the scale of a result is bound to those of the operands.
enum class ScaleRule : uint8_t {
  /// There is no kernel for quantized data.
  None,
  Free,
  /// Free, but the op is infinite at zero, so its input must be some steps above it.
  Singular,
  /// Not much finer than any input's.
  Linear,
  /// Not much finer than the product of the inputs'.
  Product,
  /// As `fixedRange` says.
  Fixed,
  /// All data and results share a scale and a zero point.
  Same,
  /// Likewise, and the op only moves elements, so quantizing it alone gains nothing.
  Moves,
  /// The results are not quantized.
  Reads,
};

/// Whether 8-bit weights can serve an op on floats.
enum class WeightsAlone : uint8_t { Never, Dequantized, Direct };

/// Whether the op's float results are whole numbers, such as class ids, which rounding would spoil.
enum class WholeNumbers : uint8_t {
  /// They are not, unless the op only moves elements.
  Loses,
  /// They are, if all its data are.
  Keeps,
  /// They are fractions of whole numbers, which a later `floor` or cast may make whole again.
  Divides,
  Makes,
};

struct QuantizationSpec {
  ScaleRule rule;
  /// The types of data that there are kernels for, with spaces between.
  llvm::StringLiteral types;
  /// Of the output channels in the weights; -1 if they have one scale, like data.
  int weightAxis;
  WeightsAlone weightsAlone;
  std::array<double, 2> fixedRange;
  /// Inputs outside it give what its ends give, to 8 bits.
  std::array<double, 2> usefulInput;
  WholeNumbers wholeNumbers;
  /// Whether the result depends on differences of inputs, however large the inputs are.
  bool isAbsolute;

  bool keepsScale() const { return rule == ScaleRule::Same || rule == ScaleRule::Moves; }
};

} // namespace tac::tfl
