// Chooses the one quantized type that all the reads and writes of a resource variable share.
#pragma once

#include "transforms/quantize/RangeChecks.h"
#include "transforms/quantize/Variables.h"

namespace tac::quantize {

/// Returns the type to which the model already rounds all that enters the variable, or null.
/// Storing the variable in that type loses nothing.
mlir::Type existingTypeOf(const Variables &variables, const Variable &variable, RangeOf rangeOf,
                          quantization::Storage storage);

/// The range of a variable, and the tensors that take it too, so that a delay line never
/// requantizes.
struct SharedRange {
  /// `rangeOf` gives the range that a tensor's own scale would cover, if it can have one.
  static SharedRange of(const Variables &variables, const Variable &variable, RangeOf rangeOf);

  quantization::Range range;
  llvm::SmallVector<mlir::Value> tensors;
};

} // namespace tac::quantize
