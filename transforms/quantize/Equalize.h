// Changes a float graph so that it computes the same, and loses less when it is quantized.
#pragma once

#include "transforms/quantize/Options.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Evens out the channels of layers' inputs, where calibration's statistics show that this lowers
/// the noise. With `mayStayFloat`, it adds ops only if the accuracy floor is likely to need them.
void equalizeChannels(mlir::ModuleOp module, const Options &options,
                      quantization::WeightStore &store, bool mayStayFloat);

} // namespace tac::quantize
