#pragma once

#include "cost_models/System.h"
#include "driver/Diagnostics.h"
#include "report/Plan.h"
#include "support/OutputFiles.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Stages one model per device, and their schedule. The module must have been placed with
/// `wholeBodies`, outlined and constant-folded. Partitions may be added for constant outputs.
llvm::Error emitDeviceModels(mlir::ModuleOp module, const System &system, const report::Plan &plan,
                             llvm::StringRef folder, OutputFiles &outputs,
                             Diagnostics &diagnostics);

} // namespace tac
