// The builtins that can do the work of TensorFlow ops, which would need the Flex delegate.
#pragma once

#include "dialect/Interfaces.h"

#include "mlir/IR/OwningOpRef.h"

namespace tac::simplify {

/// If the op is a Flex op that a builtin can do, returns that builtin, in no block. Its operands
/// are the first ones of the Flex op.
mlir::OwningOpRef<mlir::Operation *> builtinForFlexOp(mlir::Operation *op);

} // namespace tac::simplify
