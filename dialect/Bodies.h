// The mapping from a module's functions to subgraphs, and the call graph between them.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace tac::tfl {

/// Returns the region's call if the region only forwards its arguments to a function and yields the
/// results. Otherwise returns null.
mlir::func::CallOp forwardingCall(mlir::Region &region);
bool isForwardingCall(mlir::func::CallOp call);

/// The symbols of the functions that the op runs. Regions must be in normal form.
llvm::SmallVector<mlir::StringAttr, 2> bodyNames(mlir::Operation *op);

/// The subgraphs of a module in normal form, and the calls between them.
class Subgraphs {
public:
  /// Builds the call graph. Reports an error for a missing body or for recursion.
  static mlir::FailureOr<Subgraphs> of(mlir::ModuleOp module);

  /// In the order of the file: @main first. Outlined partitions are not subgraphs.
  llvm::ArrayRef<mlir::func::FuncOp> inFileOrder() const { return functions; }
  /// The functions in topological order, with callers before callees.
  llvm::ArrayRef<mlir::func::FuncOp> callersFirst() const { return topological; }

  mlir::func::FuncOp lookup(mlir::StringAttr symbol) const { return bySymbol.lookup(symbol); }
  llvm::SmallVector<mlir::func::FuncOp, 2> bodiesOf(mlir::Operation *op) const;
  /// The ops that run the function.
  llvm::ArrayRef<mlir::Operation *> callersOf(mlir::func::FuncOp function) const;
  /// Whether an application calls it: subgraph 0, and any that has a signature.
  bool isEntry(mlir::func::FuncOp function) const { return entries.contains(function); }

private:
  llvm::SmallVector<mlir::func::FuncOp> functions, topological;
  llvm::DenseMap<mlir::StringAttr, mlir::func::FuncOp> bySymbol;
  llvm::DenseMap<mlir::func::FuncOp, llvm::SmallVector<mlir::Operation *, 1>> callers;
  llvm::DenseSet<mlir::func::FuncOp> entries;
};

} // namespace tac::tfl
