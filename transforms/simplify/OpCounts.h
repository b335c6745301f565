// Records what simplification has changed, for the summary.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// On a module that has been simplified: the number of ops of each kind that it had before.
inline constexpr llvm::StringLiteral kOpsBefore = "tac.ops_before";

/// Counts the ops of each kind.
mlir::DictionaryAttr countOps(mlir::ModuleOp module);
/// Sets `tac.ops_before`, unless an earlier pass has.
void recordOpsBefore(mlir::ModuleOp module, mlir::DictionaryAttr counts);
/// Describes the change, as in "841 ops to 620 (-213 transpose, -8 pad)". Returns an empty string
/// if there was none.
std::string describeSimplification(mlir::ModuleOp module);

} // namespace tac
