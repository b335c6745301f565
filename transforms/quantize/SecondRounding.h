// Estimates the damage of rounding weights that were 8-bit integers already onto another grid, as
// between int8 and uint8.
#pragma once

#include "transforms/quantize/ApplyFormats.h"

namespace tac::quantize {

/// The power of the noise that the op's new weights add to its result, over that of the result.
/// Zero unless the form rounds its weights a second time.
double secondRoundingNoise(tfl::Operator op, const OpFormat &format,
                           quantization::WeightStore &store);

/// The most noise, in the same measure, that all layers together may add.
double secondRoundingBudget(mlir::ModuleOp module, const Options &options);

/// Reports the layers that the forms would damage most, if all together would ruin the model.
mlir::LogicalResult checkSecondRounding(mlir::ModuleOp module, const OpFormats &formats,
                                        const Options &options, quantization::WeightStore &store);

} // namespace tac::quantize
