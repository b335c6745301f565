// Moves groups of ops into functions of their own.
#pragma once

#include "transforms/simplify/Calls.h"

#include "mlir/IR/SymbolTable.h"

namespace tac {

/// Ops of one block and one device, in their order. No other op between them may depend on one.
using Cluster = llvm::SmallVector<mlir::Operation *>;

/// Each maximal run of consecutive ops on one device. Constants start no run and end none. An op
/// with no device ends one.
llvm::SmallVector<Cluster, 0> runsOf(mlir::Block &block);

/// Functions are named as in Google's TAC, `func_N_DEVICE_TYPE`, with N counting across the module.
class Outliner {
public:
  /// Where a variable tensor lives if only one cluster uses it.
  enum class Variables : uint8_t { MoveToCallee, StayInCaller };

  explicit Outliner(mlir::ModuleOp module, Variables variables = Variables::MoveToCallee);

  /// The clusters are of one block, in the order of their last ops. Each one's call takes the place
  /// of that op. Handles and absent operands are repeated, and constants are passed as arguments.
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
