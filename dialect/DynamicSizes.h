#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tac::tfl {

/// The results that an op sizes as it runs, from values that depend on the function's input. Any of
/// them may turn out empty. A size that follows from the input's shape alone does not count.
llvm::SmallVector<mlir::Value> tensorsSizedByInput(mlir::func::FuncOp function);

} // namespace tac::tfl
