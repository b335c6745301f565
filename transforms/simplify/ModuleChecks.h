#pragma once

#include "dialect/Bodies.h"

namespace tac {

/// Refuses a verified module that passes our limits, or whose weights lie outside its folder.
mlir::LogicalResult checkBounds(mlir::ModuleOp module);

/// Returns the subgraphs, or reports that `pass` needs the module in normal form.
mlir::FailureOr<tfl::Subgraphs> normalSubgraphsOf(mlir::ModuleOp module, llvm::StringRef pass);

} // namespace tac
