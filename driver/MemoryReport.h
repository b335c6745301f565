#pragma once

#include "cost_models/System.h"
#include "report/Plan.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Adds the memory figures of the placed module to its plan.
void describeMemory(mlir::ModuleOp module, const System &system, report::Plan &plan);

} // namespace tac
