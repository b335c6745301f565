#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tac::compat {

/// The .rtmeta file of Google's TAC, from each op's `tac.device` and `per_device_costs`. The
/// functions are a model's subgraphs, with at most 256 devices among them.
std::string writeRuntimeMetadata(llvm::ArrayRef<mlir::func::FuncOp> functions);

} // namespace tac::compat
