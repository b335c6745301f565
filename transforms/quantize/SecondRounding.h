// Estimates the error from requantizing weights that are already 8-bit integers, as when converting
// between int8 and uint8.
#pragma once

#include "transforms/quantize/ApplyFormats.h"

namespace tac::quantize {

/// Returns the noise-to-signal power ratio that the new weights add to the op's result. It is zero
/// unless the format rounds the weights a second time.
double secondRoundingNoise(tfl::Operator op, const OpFormat &format,
                           quantization::WeightStore &store);

/// Fails if that noise alone breaks the accuracy floor, and names the worst layers.
mlir::LogicalResult checkSecondRounding(mlir::ModuleOp module, const OpFormats &formats,
                                        const Options &options, quantization::WeightStore &store);

} // namespace tac::quantize
