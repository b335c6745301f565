#pragma once

#include "dialect/Bodies.h"

namespace tac {

/// Sets `kHalfOverflow` on each op that reads or writes floats which may overflow f16, as far as
/// that is known without running the model, and removes it from all other ops.
void markHalfOverflows(mlir::ModuleOp module, const tfl::Subgraphs &subgraphs);

} // namespace tac
