#pragma once

#include "transforms/rewrites/decompose/Emitter.h"

namespace tac::decompose {

/// The function's arguments, from the operands and options of the op that it stands for.
mlir::FailureOr<llvm::SmallVector<mlir::Attribute>> argumentsFor(decomp::FuncOp function,
                                                                 Emitter &emitter);

} // namespace tac::decompose
