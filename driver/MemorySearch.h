// Finds the plan that suits the memory options: by the order of the ops, and by tiling.
#pragma once

#include "driver/Attempt.h"

namespace tac {

/// Whether the model comes with offsets that must be dropped before it is planned.
bool mustPlanMemoryAgain(mlir::ModuleOp module, const System &system, const MemoryOptions &options);

/// Whether a plan may depend on its memory, so that `fitMemory` needs `Planned::unplaced`.
bool plansMemory(const PlanningOptions &options);

/// Places the graph of a first plan again in other orders and tilings, with the same number
/// formats, and returns the best attempt. That may still be over the limit.
Attempt fitMemory(Session &session, Attempt first, const PlanningOptions &options);

/// Whether `a` is strictly better. Both must have plans.
bool isBetter(const Attempt &a, const Attempt &b, const MemoryOptions &options);

} // namespace tac
