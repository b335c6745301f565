#pragma once

#include "dialect/ModelFacts.h"
#include "targets/Constraints.h"

namespace tac {

/// Whether `placement` matches this argument or result of an entry function, by its tensor name or
/// by its name in a signature.
bool isNamed(const IoPlacement &placement, llvm::ArrayRef<tfl::Signature> signatures,
             mlir::func::FuncOp function, unsigned position, bool isInput);

} // namespace tac
