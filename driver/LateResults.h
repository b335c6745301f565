#pragma once

#include "targets/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tac {

/// LiteRT's C interface cannot return a tensor that its kernel allocates as it runs. So each result
/// of the step that may be one leaves through a copy, if the target has an op for that.
void copyLateResults(mlir::func::FuncOp step, const Target &target);

} // namespace tac
