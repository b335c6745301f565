// Whole-model quantization.
#pragma once

#include "transforms/quantize/Scales.h"

namespace tac::quantize {

/// Applies any scheme to a module in normal form, and lists the ops that stay float in a remark.
mlir::LogicalResult quantizeModel(mlir::ModuleOp module, const Options &options,
                                  quantization::WeightStore &store,
                                  Scales::Given given = Scales::Given());

/// For the schemes that leave data in float.
mlir::LogicalResult compressWeights(mlir::ModuleOp module, const Options &options,
                                    quantization::WeightStore &store);

/// Restates what training leaves: `fake_quant` as a pair of conversions, and a `quantize` of a
/// constant as a constant.
void absorbTrainingOps(mlir::ModuleOp module, quantization::WeightStore &store);

/// Changes all quantized ops to float, with float constants and no rounding between them.
void dequantizeModel(mlir::ModuleOp module);

/// Marks each op that has a reason to stay float, and sums those up in a remark.
void reportFloatOps(mlir::ModuleOp module, const Scales &scales, size_t quantized);

} // namespace tac::quantize
