#pragma once

#include "support/Json.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Opens a file of `tac-runtime calibrate`. It needs no context, so any thread may call it.
llvm::Expected<Json> readCalibration(llvm::StringRef path);

/// Records it in the facts of the module's tensors and loops. The module must be in normal form. A
/// file that was made for another model is refused.
llvm::Error attachCalibration(mlir::ModuleOp module, const Json &json);

} // namespace tac::quantize
