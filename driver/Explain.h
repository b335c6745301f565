// Why ops are where they are, found by solving again. Both take a module that is ready to be
// placed, and leave it as it is.
#pragma once

#include "report/Plan.h"
#include "transforms/placement/Settings.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// A paragraph for each op that a selector names: by its whole name, or else its kind, or else a
/// pattern for its name.
llvm::Expected<std::string> explain(mlir::ModuleOp module, const SharedSettings &settings,
                                    llvm::ArrayRef<std::string> selectors);

/// The refusals of ops that stay on the host, the costliest first.
std::vector<report::Fallback> rankFallbacks(mlir::ModuleOp module, const SharedSettings &settings);

} // namespace tac
