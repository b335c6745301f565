// Tracks data flow into and out of bodies, and through variables.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Maps each body argument, result of an op with bodies, and variable read to the tensors whose
/// values it may hold.
using Copies = llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 2>>;
Copies copiesIn(mlir::ModuleOp module);

/// The ops on which the values of those tensors depend.
llvm::DenseSet<mlir::Operation *> opsUpstreamOf(llvm::ArrayRef<mlir::Value> tensors,
                                                mlir::ModuleOp module);

} // namespace tac::quantize
