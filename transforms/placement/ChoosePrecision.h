#pragma once

#include "quantization/WeightStore.h"
#include "transforms/placement/Settings.h"
#include "transforms/quantize/Options.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Quantizes and dequantizes the ops of a module in normal form where that lowers the cost of its
/// plan. A remark gives the costs compared. The module is left to be placed.
mlir::LogicalResult choosePrecisions(mlir::ModuleOp module, const SharedSettings &settings,
                                     const Options &options, quantization::WeightStore &store);

} // namespace tac::quantize
