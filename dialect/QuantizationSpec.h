// The constraints of an op's quantized kernels. Quantization.td has the values.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <array>
#include <cmath>

namespace tac::tfl {

/// How the scale of a result is constrained by those of the operands.
enum class ScaleRule : uint8_t {
  /// There is no kernel for quantized data.
  None,
  Free,
  /// Unconstrained, but the op is infinite at zero, so its input must stay several quantization
  /// steps above zero.
  Singular,
  /// The result's scale must not be much finer than any input's.
  Linear,
  /// The result's scale must not be much finer than the product of the inputs' scales.
  Product,
  /// The result's range is `fixedRange`.
  Fixed,
  /// All data and results share a scale and a zero point.
  Same,
  /// Like `Same`, but the op only moves elements, so quantizing it alone gains nothing.
  Moves,
  /// The results are not quantized.
  Reads,
};

/// Whether an op on float data can use 8-bit weights: never, through a `dequantize`, or directly in
/// a hybrid kernel.
enum class WeightOnlySupport : uint8_t { Never, Dequantized, Direct };

/// Whether the op's float results are whole numbers, such as class ids, which rounding would spoil.
enum class WholeNumbers : uint8_t {
  /// The results are not whole, unless the op only moves elements.
  Loses,
  /// The results are whole if all data operands are.
  Keeps,
  /// The results are quotients of whole numbers, which a later `floor` or cast may make whole
  /// again.
  Divides,
  Makes,
};

struct QuantizationSpec {
  ScaleRule rule;
  /// The data types that have kernels, separated by spaces.
  llvm::StringLiteral types;
  /// The output-channel axis of the weights, or -1 if they are quantized per tensor, like data.
  int weightAxis;
  WeightOnlySupport weightsAlone;
  std::array<double, 2> fixedRange;
  /// The input range beyond which the op's result saturates, at 8-bit precision.
  std::array<double, 2> usefulInput;
  WholeNumbers wholeNumbers;
  /// Whether the result depends on absolute differences between inputs, as in softmax.
  bool isAbsolute;

  bool keepsScale() const { return rule == ScaleRule::Same || rule == ScaleRule::Moves; }
};

} // namespace tac::tfl
