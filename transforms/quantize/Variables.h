// Groups the reads and writes of each resource variable, across subgraphs and signatures.
#pragma once

#include "dialect/Interfaces.h"
#include "transforms/quantize/Copies.h"

#include "llvm/ADT/SetVector.h"

namespace tac::quantize {

/// Whether the op reads or writes a resource variable.
bool accessesVariable(mlir::Operation *op);
/// Returns the tensor that such an op reads from its variable, or writes to it.
mlir::Value accessedValue(mlir::Operation *access);

struct Variable {
  /// The reads, and then the writes.
  llvm::SmallVector<mlir::Operation *> accesses() const;
  llvm::SmallVector<mlir::Value> writtenValues() const;

  llvm::SmallVector<mlir::Operation *, 2> reads, writes;
  /// Whether other ops may use it too, such as a custom op, or a body that serves several handles.
  bool hasUnknownUsers = false;
};

class Variables {
public:
  /// The module must not change while this is in use.
  explicit Variables(mlir::ModuleOp module);

  llvm::ArrayRef<Variable> all() const { return variables; }
  /// Returns null for an op that accesses no variable.
  const Variable *of(mlir::Operation *op) const;

  /// Returns the float tensors on the paths from the variable's reads to its writes, with both
  /// ends. A path passes through bodies, other variables, and the ops that `follows` accepts.
  llvm::SetVector<mlir::Value> loopOf(const Variable &variable,
                                      llvm::function_ref<bool(tfl::Operator)> follows) const;
  /// Returns the tensors on such paths whose ops only move elements, as in a delay line.
  llvm::SetVector<mlir::Value> movedValuesOf(const Variable &variable) const;
  /// Returns the tensors on all such paths, or none if those paths only move elements.
  llvm::SetVector<mlir::Value> feedbackOf(const Variable &variable) const;

private:
  std::vector<Variable> variables;
  llvm::DenseMap<mlir::Operation *, size_t> indices;
  Copies copies;
};

} // namespace tac::quantize
