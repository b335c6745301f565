#pragma once

#include "support/Json.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Reads a file written by `tac-runtime calibrate`. It uses no MLIRContext, so it is safe on any
/// thread.
llvm::Expected<Json> readCalibration(llvm::StringRef path);

/// Attaches the calibration data to the module's tensors and loops. The module must be normalized.
/// Fails if the file was made for another model.
llvm::Error attachCalibration(mlir::ModuleOp module, const Json &json);

} // namespace tac::quantize
