#pragma once

#include "solver/Solver.h"

namespace tac::solver {

/// Turns a serial solution, which must have a plan, into one for devices that run at once. Its
/// objective is never above that of the serial plan. A baseline strategy keeps its plan, and only
/// gets a timing and a bound. The `frozen` nodes keep their variants.
void schedule(const Problem &problem, const Concurrency &concurrency, const Options &options,
              llvm::ArrayRef<int> frozen, Solution &solution);

} // namespace tac::solver
