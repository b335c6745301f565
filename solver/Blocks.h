#pragma once

#include "solver/Problem.h"

#include "llvm/ADT/ArrayRef.h"

namespace tac::solver {

/// Makes the ops of each group, which are of one sequence, run in one partition under any plan.
///
/// They and the ops on paths between them become consecutive and tied. Other ops that lie between
/// them are moved out of the way if `mayMove`, and else are bound with them. All dependencies must
/// be in the problem already.
void bindTogether(Problem &problem, llvm::ArrayRef<llvm::SmallVector<int, 2>> groups, bool mayMove);

} // namespace tac::solver
