// The format has no identity op. These ops stand in for one at any size of their input.
#pragma once

#include "dialect/Interfaces.h"

#include "mlir/IR/Builders.h"

namespace tac {

/// Whether LiteRT may compute the op's results once, as it prepares the op, when its operands are
/// known by then.
bool mayRunWhenPrepared(mlir::Operation *op);

/// Builds an exact copy of the tensor, with the first kind of op that `accepts` takes. The copy has
/// the tensor's name. `isKnownEarly` rules out the ops that `mayRunWhenPrepared`. Returns null, and
/// leaves nothing behind, if no op will do.
mlir::Operation *buildCopy(mlir::OpBuilder &builder, mlir::Value tensor, bool isKnownEarly,
                           llvm::function_ref<bool(tfl::Operator)> accepts);

/// The same by a `reshape` that states each size but the one at `freeAxis`. It is a copy only while
/// those sizes hold.
mlir::Operation *buildReshapeCopy(mlir::OpBuilder &builder, mlir::Value tensor,
                                  std::optional<size_t> freeAxis,
                                  llvm::function_ref<bool(tfl::Operator)> accepts);

/// Erases a copy that nothing reads, with its constants.
void eraseCopy(mlir::Operation *copy);

} // namespace tac
