// Detects value ranges for which quantizing an op would round away values that matter.
#pragma once

#include "quantization/Parameters.h"

#include "dialect/Interfaces.h"

namespace tac::quantize {

using RangeOf = llvm::function_ref<std::optional<quantization::Range>(mlir::Value)>;

inline bool isNearlyZero(quantization::Range range) { return range.magnitude() < 1e-6; }

/// Returns why the tensor's range does not suit `storage`, or an empty string if it does. The
/// reason completes the message "its range ...".
llvm::StringRef whyTooWide(mlir::Value tensor, RangeOf rangeOf, quantization::Storage storage);

/// For an op whose inputs share its result's scale, returns an input that would span too few
/// quantization steps at that scale, or null.
mlir::Value underresolvedInput(tfl::Operator join, RangeOf rangeOf, quantization::Storage storage);

/// For a slice or a split, returns its input and a result that would span too few quantization
/// steps at the input's scale. Both are null if there is no such result.
std::pair<mlir::Value, mlir::Value> underresolvedPart(tfl::Operator op, RangeOf rangeOf,
                                                      quantization::Storage storage);

/// For an op that is infinite at zero, returns why its last operand comes too near zero for that
/// step, or an empty string.
std::string whyTooNearZero(tfl::Operator op, RangeOf rangeOf, double step,
                           llvm::StringRef precision);

/// Whether the op adds a mask so large that the other operand would span too few quantization
/// steps.
bool addsMask(tfl::Operator op, RangeOf rangeOf, quantization::Storage storage);

/// Whether the op multiplies by a constant that is too small for any scale, yet significant in the
/// result.
bool losesSmallFactor(tfl::Operator op, RangeOf rangeOf, quantization::Storage storage);

/// For a kernel with a fixed output range, whether the result barely uses that range, or may exceed
/// it. `pin` is the type that the model already rounds the result to, or null.
bool missesFixedRange(tfl::Operator op, std::optional<quantization::Range> result, mlir::Type pin,
                      quantization::Storage storage);

} // namespace tac::quantize
