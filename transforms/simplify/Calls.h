// What the passes that work across calls share.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

namespace tac {

/// The private functions and partitions that only calls refer to, with all of those calls. Their
/// arguments may change; those of a subgraph may not.
llvm::MapVector<mlir::func::FuncOp, llvm::SmallVector<mlir::func::CallOp, 1>>
calledFunctions(mlir::ModuleOp module, bool includesPublic = false);

/// Repeats ops in a way that inlining can undo.
class Copier {
public:
  explicit Copier(mlir::ModuleOp module);
  /// One whose copies are not marked, and so stay apart.
  Copier() = default;

  /// The copy has the same operands as the original.
  mlir::Operation *copy(mlir::OpBuilder &builder, mlir::Operation *op);
  /// Copies a constant with the ops that expand it.
  mlir::Value copyConstant(mlir::OpBuilder &builder, mlir::Value constant);

private:
  std::optional<int64_t> nextId;
};

/// Appends an argument that stands for `tensor`, with its name and facts.
mlir::BlockArgument addArgumentLike(mlir::func::FuncOp function, mlir::Value tensor,
                                    llvm::SmallVectorImpl<mlir::DictionaryAttr> &attributes);

} // namespace tac
