// Lets decompositions compute on the stored integers of quantized tensors. Each function returns
// null on failure, with the reason in the emitter.
#pragma once

#include "transforms/rewrites/decompose/Emitter.h"

namespace tac::decompose {

mlir::Value rawData(Emitter &emitter, mlir::Value quantized);
mlir::Value fromRaw(Emitter &emitter, mlir::Value integers, mlir::Value like);
/// Multiplies in fixed point by `factors`: one number, or one for each index of the last axis.
mlir::Value rescale(Emitter &emitter, mlir::Value integers, mlir::Attribute factors);

} // namespace tac::decompose
