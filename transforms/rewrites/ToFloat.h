#pragma once

#include "transforms/rewrites/Rewrite.h"

namespace tac::rewrites {

/// op(x) -> quantize(op(dequantize(x))), with the weights behind a `dequantize` too
const Rewrite &withDequantizedWeights();
/// The same, with the weights stored as floats, for a device that has no `dequantize`.
const Rewrite &withFloatWeights();

/// Whether a kernel converts this quantized operand to floats, or floats to this result.
bool isConvertibleToFloat(mlir::Value tensor, bool isResult);

} // namespace tac::rewrites
