#include "driver/Attempt.h"

#include "driver/PlanReport.h"
#include "transforms/placement/HostKernels.h"

using namespace mlir;

namespace tac {

Attempt attemptPlan(Session &session, OwningOpRef<ModuleOp> graph, const PlanningOptions &options) {
  ModuleOp module = *graph;
  Attempt own{.module = std::move(graph), .planned = {.settings = options.settings}};
  bool hasError = false;
  ScopedDiagnosticHandler keep(session.context.get(), [&](Diagnostic &diagnostic) {
    hasError |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
    own.diagnostics.push_back(std::move(diagnostic));
  });
  PlacementCallback keepCopy;
  if (options.keepsUnplaced)
    keepCopy = [&](Placement &) { own.planned.unplaced = module.clone(); };
  PassManager &passes = session.newPipeline();
  addPreparationPipeline(
      passes,
      {.isNormal = true, .quantization = options.quantization, .devices = options.settings});
  addPlacementPipeline(passes, options.settings, keepCopy, [&](Placement &placed) {
    own.planned.plan = describePlacement(placed, *options.settings);
    own.outgrowsHost = outgrowsHost(placed.model, options.settings->system);
    own.noisePrice = placed.noisePrice;
    own.cost = solver::add(placed.solution.cost(), placed.noisePrice);
  });
  if (failed(passes.run(module)) || hasError)
    own.cost.reset();
  else
    own.footprint = footprintOf(subgraphsOf(module), memory::Rules(options.settings->system));
  return own;
}

tfl::Subgraphs subgraphsOf(ModuleOp module) {
  return tfl::Subgraphs::of(module).value_or(tfl::Subgraphs());
}

} // namespace tac
