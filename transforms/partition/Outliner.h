// Moves groups of ops into functions of their own.
#pragma once

#include "transforms/simplify/Calls.h"

#include "mlir/IR/SymbolTable.h"

namespace tac {

/// Ops of one block on one device, in block order. No other op between them may depend on any of
/// them.
using Cluster = llvm::SmallVector<mlir::Operation *>;

/// Returns each maximal run of consecutive ops on one device. Constants are skipped, and an op with
/// no device ends a run.
llvm::SmallVector<Cluster, 0> runsOf(mlir::Block &block);

/// Functions are named as in Google's TAC, `func_N_DEVICE_TYPE`, with N counting across the module.
class Outliner {
public:
  /// Where a variable tensor lives if only one cluster uses it.
  enum class Variables : uint8_t { MoveToCallee, StayInCaller };

  explicit Outliner(mlir::ModuleOp module, Variables variables = Variables::MoveToCallee);

  /// Replaces each cluster by a call at the position of its last op. The clusters must be in one
  /// block, sorted by their last ops. Resource handles and absent operands are cloned into the
  /// callee, and constants are passed as arguments.
  llvm::SmallVector<mlir::func::CallOp> outline(llvm::ArrayRef<Cluster> clusters);

  mlir::func::FuncOp calleeOf(mlir::func::CallOp call) const {
    return symbols.lookup<mlir::func::FuncOp>(call.getCalleeAttr().getAttr());
  }

private:
  mlir::func::FuncOp declare(const Cluster &cluster);

  mlir::SymbolTable symbols;
  Copier copier;
  size_t count;
  Variables variables;
};

} // namespace tac
