// Decompositions that are settled before the solver runs.
#pragma once

#include "transforms/placement/Settings.h"

namespace tac::decompose {

/// Applies each rewrite in turn wherever it fits, in a module in normal form. It is an error if
/// none fits anywhere. `request` is what that message calls them.
llvm::Error force(mlir::ModuleOp module, llvm::ArrayRef<const Rewrite *> rewrites,
                  llvm::StringRef request);

/// Replacing a composite also takes its body out of the model, which no choice of one op can say.
/// So each device's decomposition of a composite is tried by planning the model with it, and is
/// kept if that plan is cheaper.
void chooseForComposites(mlir::ModuleOp module, const SharedSettings &settings);

bool hasChoicesForComposites(mlir::ModuleOp module, const PlacementSettings &settings);

} // namespace tac::decompose
