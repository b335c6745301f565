// The steps of `tac-simplify` that look at a whole function, and so are not patterns.
#pragma once

#include "transforms/simplify/Graph.h"

namespace tac::simplify {

/// Replaces the Flex ops that a builtin can do.
void replaceFlexOps(mlir::func::FuncOp function, Graph &graph);
/// Older files cannot tell a scalar from a tensor of unknown rank. This gives the scalars of shape
/// computations their rank, which does not count as a change.
void markScalars(mlir::func::FuncOp function);
/// Folds `shape` and the arithmetic on it, as far as sizes cannot change.
void foldShapes(mlir::func::FuncOp function, Graph &graph);
/// Replaces each op by an earlier one that computes the same.
void mergeRepeatedOps(mlir::func::FuncOp function, Graph &graph);
/// Changes i64 tensors to i32 where their values provably fit.
void narrowIndices(mlir::func::FuncOp function, Graph &graph);
/// Computes groups of ops at rank 4 instead of above it, where that adds no op.
void lowerRanks(mlir::func::FuncOp function, Graph &graph);
/// Moves reshapes, and then transposes, through the ops between them until they cancel.
void moveLayoutChanges(mlir::func::FuncOp function, Graph &graph);
/// Makes the ops before a slice or gather compute only the rows that it reads.
void dropUnusedRows(mlir::func::FuncOp function, Graph &graph);

} // namespace tac::simplify
