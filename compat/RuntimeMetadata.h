#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tac::compat {

/// Returns the contents of TAC's .rtmeta file, built from each op's `tac.device` and
/// `per_device_costs`. The functions are a model's subgraphs, and may use at most 256 devices.
std::string writeRuntimeMetadata(llvm::ArrayRef<mlir::func::FuncOp> functions);

} // namespace tac::compat
