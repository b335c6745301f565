// One graph, placed under one set of settings.
#pragma once

#include "driver/Planning.h"
#include "transforms/memory/Lifetimes.h"

namespace tac {

struct Attempt {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// What the solver has minimized, and the part of it that is a price on noise. `cost` is nullopt
  /// if there is no plan.
  std::optional<solver::Cost> cost;
  solver::Cost noisePrice = 0;
  /// Such a graph loses to any that the host can run, whatever they cost.
  bool outgrowsHost = false;
  memory::Footprint footprint;
  Planned planned;
  /// They are reported only if this attempt is kept.
  std::vector<mlir::Diagnostic> diagnostics;
};

/// Quantizes the graph if the options say so, and places it.
Attempt attemptPlan(Session &session, mlir::OwningOpRef<mlir::ModuleOp> module,
                    const PlanningOptions &options);

/// Returns the call graph of a module that is known to have one.
tfl::Subgraphs subgraphsOf(mlir::ModuleOp module);

} // namespace tac
