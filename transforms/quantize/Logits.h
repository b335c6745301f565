// A classifier whose calibration samples never made it sure of a class.
#pragma once

#include "quantization/Parameters.h"

#include "mlir/IR/Value.h"

namespace tac::quantize {

/// Returns 0 if some sample gave a class a probability of 1, or if that is unknown. It rises to 1
/// where no sample gave any class over 0.9.
double doubtOf(mlir::Operation *softmax);

/// Raises the top of the range if the tensor holds the wide logits of such a classifier. A sample
/// of which it is sure has a larger logit than calibration saw, and clipping that changes every
/// probability.
quantization::Range withRoomForLogits(mlir::Value tensor, quantization::Range range);

} // namespace tac::quantize
