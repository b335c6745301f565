// Quantized tensors as plain integers. Each returns null after a stop.
#pragma once

#include "transforms/rewrites/decompose/Emitter.h"

namespace tac::decompose {

mlir::Value rawData(Emitter &emitter, mlir::Value quantized);
mlir::Value fromRaw(Emitter &emitter, mlir::Value integers, mlir::Value like);
/// `factors` is one number, or one for each index of the last axis.
mlir::Value rescale(Emitter &emitter, mlir::Value integers, mlir::Attribute factors);

} // namespace tac::decompose
