// Decides whether one scale can serve a resource variable over a stream of any length.
#pragma once

#include "transforms/quantize/RangeChecks.h"
#include "transforms/quantize/Variables.h"

namespace tac::quantize {

/// Tensors that compute a variable's next value from its last, and must not be rounded.
struct FragileLoop {
  /// `rangeOf` gives the range that a tensor's scale would cover.
  static FragileLoop of(const Variables &variables, const Variable &variable, RangeOf rangeOf,
                        quantization::Storage storage);

  /// Empty if the variable has no such loop.
  llvm::SmallVector<mlir::Value> tensors;
  /// A clause about the variable, for a warning.
  llvm::StringRef reason;
};

/// Returns why some use of the variable keeps it float, or an empty string. `reasons` has an entry
/// for each access to float values.
std::string whyAnAccessStaysFloat(const Variable &variable,
                                  const llvm::DenseMap<mlir::Operation *, std::string> &reasons);

/// Returns why the variable must stay float although each access alone could be quantized, or an
/// empty string.
llvm::StringRef whyVariableStaysFloat(const Variables &variables, const Variable &variable,
                                      RangeOf rangeOf, quantization::Storage storage);

} // namespace tac::quantize
