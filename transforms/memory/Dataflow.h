// One subgraph as the plain data that ordering and tiling work on.
#pragma once

#include "dialect/Bodies.h"
#include "solver/memory/Ordering.h"
#include "transforms/memory/Rules.h"

namespace tac::memory {

/// An op that expands a constant is no step. It runs just before its first reader, and its result
/// counts as the scratch of each reader.
struct FunctionDataflow {
  solver::memory::Dataflow graph;
  /// By step, and by tensor.
  std::vector<tfl::Operator> ops;
  std::vector<mlir::Value> values;
};

std::vector<tfl::Operator> stepsOf(mlir::func::FuncOp function);

/// Visits each subgraph after its bodies. `visit` returns the subgraph's peak, which then counts as
/// scratch of the ops that call it.
void forEachDataflow(const tfl::Subgraphs &subgraphs, const Rules &rules,
                     llvm::function_ref<int64_t(mlir::func::FuncOp, FunctionDataflow &)> visit);

} // namespace tac::memory
