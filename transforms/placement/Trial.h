// For choices that are made by planning the whole model each way.
#pragma once

#include "transforms/placement/Settings.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tac {

/// A trial's messages would be about a model that is never written.
inline mlir::ScopedDiagnosticHandler silence(mlir::MLIRContext *context) {
  return {context, [](mlir::Diagnostic &) { return mlir::success(); }};
}

/// In silence, and without verifying.
mlir::LogicalResult runOnCopy(std::unique_ptr<mlir::Pass> pass, mlir::ModuleOp copy);

/// Places the copy. None if it has no plan.
std::optional<double> plannedMicroseconds(mlir::ModuleOp copy, const SharedSettings &settings);

} // namespace tac
