// Writes MLIR bytecode with a checksum, because MLIR's reader can crash or hang on corrupt input.
// The checksum is stored in the producer string, which other tools ignore.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac {

mlir::LogicalResult writeBytecode(mlir::ModuleOp module, llvm::raw_ostream &out);

/// Whether the bytecode has a tac-opt checksum that does not match its contents.
bool isDamagedBytecode(llvm::StringRef bytes);

} // namespace tac
