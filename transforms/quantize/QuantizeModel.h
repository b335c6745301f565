// Whole-model quantization.
#pragma once

#include "transforms/quantize/Scales.h"

namespace tac::quantize {

/// Applies any scheme to a module in normal form, and lists the ops that stay float in a remark.
mlir::LogicalResult quantizeModel(mlir::ModuleOp module, const Options &options,
                                  quantization::WeightStore &store,
                                  Scales::Given given = Scales::Given());

/// Implements the schemes that leave activations in float.
mlir::LogicalResult compressWeights(mlir::ModuleOp module, const Options &options,
                                    quantization::WeightStore &store);

/// Lowers the ops from quantization-aware training: `fake_quant` becomes a quantize/dequantize
/// pair, and a `quantize` of a constant is folded.
void absorbTrainingOps(mlir::ModuleOp module, quantization::WeightStore &store);

/// Changes all quantized ops to float, with float constants and no rounding between them.
void dequantizeModel(mlir::ModuleOp module);

/// Records on each op why it stays float, and summarizes the reasons in a remark.
void reportFloatOps(mlir::ModuleOp module, const Scales &scales, size_t quantized);

} // namespace tac::quantize
