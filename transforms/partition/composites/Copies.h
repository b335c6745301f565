// Builds copies of tensors. The .tflite format has no identity op, so these use other ops that act
// as one for any input shape.
#pragma once

#include "dialect/Interfaces.h"

#include "mlir/IR/Builders.h"

namespace tac {

/// Whether LiteRT may evaluate the op once, during Prepare, if its operands are known by then.
bool mayRunWhenPrepared(mlir::Operation *op);

/// Builds an exact copy of the tensor, with the same name, using the first kind of op that
/// `accepts` allows. `isKnownEarly` rules out ops for which `mayRunWhenPrepared` holds. Returns
/// null, with the IR unchanged, if no op is suitable.
mlir::Operation *buildCopy(mlir::OpBuilder &builder, mlir::Value tensor, bool isKnownEarly,
                           llvm::function_ref<bool(tfl::Operator)> accepts);

/// Like `buildCopy`, but uses a `reshape` that fixes every dimension except `freeAxis`. It is a
/// copy only while those dimensions keep their sizes.
mlir::Operation *buildReshapeCopy(mlir::OpBuilder &builder, mlir::Value tensor,
                                  std::optional<size_t> freeAxis,
                                  llvm::function_ref<bool(tfl::Operator)> accepts);

/// Erases an unused copy and its constants.
void eraseCopy(mlir::Operation *copy);

} // namespace tac
