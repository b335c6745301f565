// MLIR's reader trusts its input, and can crash or hang on damage. So our files carry a checksum,
// in the name of their producer, where other tools pass over it.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac {

mlir::LogicalResult writeBytecode(mlir::ModuleOp module, llvm::raw_ostream &out);

/// Whether we wrote this bytecode, and it has changed since.
bool isDamagedBytecode(llvm::StringRef bytes);

} // namespace tac
