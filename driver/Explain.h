// Explains placement decisions by solving again with a rule lifted or an op forced onto a device.
// Both functions take a module that is ready for placement, and do not modify it.
#pragma once

#include "report/Plan.h"
#include "transforms/placement/Settings.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Returns a paragraph for each selected op. A selector is tried as an exact op name, then as an op
/// kind, then as a regular expression for the name.
llvm::Expected<std::string> explain(mlir::ModuleOp module, const SharedSettings &settings,
                                    llvm::ArrayRef<std::string> selectors);

/// Returns the rules that keep ops on the host, sorted by the gain from lifting each.
std::vector<report::Fallback> rankFallbacks(mlir::ModuleOp module, const SharedSettings &settings);

} // namespace tac
