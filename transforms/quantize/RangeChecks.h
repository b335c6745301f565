// Ranges under which quantizing an op would wipe out values that matter.
#pragma once

#include "quantization/Parameters.h"

#include "dialect/Interfaces.h"

namespace tac::quantize {

using RangeOf = llvm::function_ref<std::optional<quantization::Range>(mlir::Value)>;

/// Why a tensor is too wide for that storage, to follow "its range"; empty if it is not.
llvm::StringRef whyTooWide(mlir::Value tensor, RangeOf rangeOf, quantization::Storage storage);

/// For an op whose inputs share its result's scale: one that this scale would leave too few steps.
mlir::Value crushedInput(tfl::Operator join, RangeOf rangeOf, quantization::Storage storage);

/// For a slice or a split: its input, and a result that the input's scale would leave too few
/// steps. Both are null if there is no such result.
std::pair<mlir::Value, mlir::Value> crushedPart(tfl::Operator op, RangeOf rangeOf,
                                                quantization::Storage storage);

/// Whether the op adds a mask to values that would then have too few steps left.
bool addsMask(tfl::Operator op, RangeOf rangeOf, quantization::Storage storage);

/// Whether the op multiplies by a constant that is too small for any scale, but shows in the
/// result.
bool losesSmallFactor(tfl::Operator op, RangeOf rangeOf, quantization::Storage storage);

/// Whether the op's kernel dictates a range that its result hardly uses, or does not fit in.
bool missesFixedRange(tfl::Operator op, quantization::Range result, quantization::Storage storage);

} // namespace tac::quantize
