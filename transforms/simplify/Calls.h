// Utilities for interprocedural passes.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

namespace tac {

/// Returns the private functions and partitions that are referenced only by calls, each with its
/// calls. A pass may change their arguments, unlike those of a subgraph.
llvm::MapVector<mlir::func::FuncOp, llvm::SmallVector<mlir::func::CallOp, 1>>
calledFunctions(mlir::ModuleOp module, bool includesPublic = false);

/// Clones ops, and marks the clones so that inlining can merge them again.
class Copier {
public:
  explicit Copier(mlir::ModuleOp module);
  /// Creates a Copier that does not mark its clones, so they are never merged.
  Copier() = default;

  /// The copy has the same operands as the original.
  mlir::Operation *copy(mlir::OpBuilder &builder, mlir::Operation *op);
  /// Copies a constant with the ops that expand it.
  mlir::Value copyConstant(mlir::OpBuilder &builder, mlir::Value constant);

private:
  std::optional<int64_t> nextId;
};

/// Appends a function argument with the type, name and facts of `tensor`.
mlir::BlockArgument addArgumentLike(mlir::func::FuncOp function, mlir::Value tensor,
                                    llvm::SmallVectorImpl<mlir::DictionaryAttr> &attributes);

} // namespace tac
