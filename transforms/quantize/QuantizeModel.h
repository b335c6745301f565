// Whole-model quantization.
#pragma once

#include "transforms/quantize/FormatChooser.h"
#include "transforms/quantize/Scales.h"

namespace tac::quantize {

/// Applies any scheme to a module in normal form, and lists the ops that stay float in a remark.
/// Without a chooser in the policy, the accuracy floor widens no op.
mlir::LogicalResult quantizeModel(mlir::ModuleOp module, const Options &options,
                                  quantization::WeightStore &store, const FormatPolicy &policy,
                                  Scales::Given given = Scales::Given());

/// Lowers the ops from quantization-aware training: `fake_quant` becomes a quantize/dequantize
/// pair, and a `quantize` of a constant is folded.
void absorbTrainingOps(mlir::ModuleOp module, quantization::WeightStore &store);

/// Changes all quantized ops to float, with float constants and no rounding between them.
void dequantizeModel(mlir::ModuleOp module);

} // namespace tac::quantize
