#pragma once

#include "cost_models/System.h"
#include "driver/Diagnostics.h"
#include "report/Plan.h"
#include "support/OutputFiles.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Stages one model per device, and their schedule. The module must be placed with whole bodies,
/// outlined, and have all its constants folded. It may gain partitions for constant outputs.
llvm::Error emitDeviceModels(mlir::ModuleOp module, const System &system, const report::Plan &plan,
                             llvm::StringRef folder, OutputFiles &outputs,
                             Diagnostics &diagnostics);

} // namespace tac
