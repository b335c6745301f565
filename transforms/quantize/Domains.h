// Integer ops that are defined for only some inputs: divisions, roots and logarithms.
#pragma once

#include "transforms/quantize/RangeChecks.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Returns how near to zero the last operand of a singular op comes, where its value still shows.
/// A divisor does not show once the quotient saturates the op that follows. The result is negative
/// if the range reaches where the kernel is not defined.
double nearestToZero(tfl::Operator op, RangeOf rangeOf);

/// Returns the range that a division's numerator needs for the kernel's least gain, which may be
/// wider than its own. Returns nullopt for any other op, or if that would cost too much precision.
std::optional<quantization::Range> numeratorRange(tfl::Operator op, RangeOf rangeOf,
                                                  quantization::Storage storage,
                                                  llvm::StringRef precision);

/// The integer kernels of `div` and `sqrt` fail the whole inference on a divisor of zero or a
/// negative input, which rounding can make of a valid one. A `maximum` before them prevents that.
class DomainGuards {
public:
  /// Finds the float ops that would need a guard. Call it before any op changes its format.
  explicit DomainGuards(mlir::ModuleOp module);
  /// Guards those that have become quantized.
  void insert() const;

private:
  mlir::ModuleOp module;
  llvm::SmallVector<mlir::Operation *> ops;
};

} // namespace tac::quantize
