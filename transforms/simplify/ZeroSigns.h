// Finds the tensors in which -0 and +0 may give different outputs, as they do in `1 / x` and
// `atan2(x, -1)`. A change that is exact apart from the sign of a zero must leave those alone.
#pragma once

#include "dialect/Bodies.h"

namespace tac::simplify {

/// Takes time linear in the model.
llvm::DenseSet<mlir::Value> tensorsWhoseZeroSignMatters(const tfl::Subgraphs &subgraphs);

} // namespace tac::simplify
