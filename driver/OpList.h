#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace tac {

/// Writes one line of JSON for each operator of a module in normal form, with its key and the value
/// of each expression.
llvm::Error listOps(mlir::ModuleOp module, llvm::ArrayRef<std::string> expressions,
                    llvm::raw_ostream &out);

} // namespace tac
