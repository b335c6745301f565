#pragma once

#include "solver/Problem.h"

#include "llvm/ADT/ArrayRef.h"

namespace tac::solver {

/// Forces the ops of each group into one partition in every plan. A group's ops must all belong to
/// one sequence.
///
/// The ops, and those on paths between them, become consecutive and tied. Other ops between them in
/// the order are moved aside if `mayMove` is set, and otherwise join the block. All dependencies
/// must already be in the problem.
void bindTogether(Problem &problem, llvm::ArrayRef<llvm::SmallVector<int, 2>> groups, bool mayMove);

} // namespace tac::solver
