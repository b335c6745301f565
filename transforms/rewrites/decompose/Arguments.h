#pragma once

#include "transforms/rewrites/decompose/Emitter.h"

namespace tac::decompose {

/// Builds the function's arguments from the operands and options of the op being decomposed.
mlir::FailureOr<llvm::SmallVector<mlir::Attribute>> argumentsFor(decomp::FuncOp function,
                                                                 Emitter &emitter);

} // namespace tac::decompose
