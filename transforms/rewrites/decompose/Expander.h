#pragma once

#include "transforms/rewrites/decompose/Emitter.h"

namespace tac::decompose {

/// Builds the replacement of the emitter's op by running the function at compile time: calls are
/// inlined, loops unrolled, and every op that adds nothing to the model is folded.
mlir::LogicalResult expand(decomp::FuncOp function, Emitter &emitter);

} // namespace tac::decompose
