#pragma once

#include "mlir/IR/Operation.h"

namespace tac {

/// Visits the bytes that the file stores for the op's constant operands, which count against its
/// device's budget. Tensors that share bytes give the same `identity`.
void forEachWeight(mlir::Operation *op,
                   llvm::function_ref<void(const void *identity, int64_t bytes)> visit);

} // namespace tac
