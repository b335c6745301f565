// The limits of LiteRT's kernels. KernelLimits.td states them.
#pragma once

#include "dialect/Interfaces.h"

namespace tac::tfl {

/// What the expression of a limit gives.
enum class Measure : uint8_t {
  /// Whether the op is within the limit.
  Condition,
  /// The greatest gain, which is the factor by which the kernel rescales its result: the coarsest
  /// scale of an operand, or for a product or a quotient that of both, over the result's scale.
  Gain,
  LeastGain,
  /// The greatest magnitude of a sum of products with its bias, on the worst input.
  Accumulator,
  /// The greatest magnitude of a partial sum over every eighth pair of a row's weights.
  LaneSum,
  /// The finest scale of the weights, or of a block of them.
  LeastScale,
  /// The fewest steps between zero and any input. Only calibration can tell whether that holds.
  StepsAboveZero,
};

struct KernelLimit {
  /// With spaces between, like `precisions`.
  llvm::StringLiteral builtins;
  /// The kernel sets that have the limit, as a phrase.
  llvm::StringLiteral kernels;
  llvm::StringLiteral precisions;
  Measure measure;
  llvm::StringLiteral expression;
  /// What goes wrong past the limit.
  llvm::StringLiteral fault;

  /// The fault and the kernels that have it, for a user.
  std::string describe() const;
};

llvm::ArrayRef<KernelLimit> allKernelLimits();

/// Returns the scale that a kernel rescales its result from, given those of its operands.
double scaleBeforeRescaling(ScaleRule rule, llvm::ArrayRef<double> operands);

struct KernelBound {
  double value;
  const KernelLimit *limit;
};

/// The strictest bound on a measure that the op would have at that precision, if there is any. The
/// op may still be float.
std::optional<KernelBound> kernelBound(Operator op, llvm::StringRef precision, Measure measure);

/// Describes the first limit that the op is past. Empty if there is none.
std::string exceededKernelLimit(Operator op);

} // namespace tac::tfl
