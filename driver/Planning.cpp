#include "driver/Planning.h"

#include "driver/PlanReport.h"
#include "support/Error.h"
#include "transforms/placement/HostKernels.h"
#include "transforms/simplify/OpCounts.h"

using namespace mlir;

namespace tac {

namespace {

struct Attempt {
  CandidateGraph *graph;
  std::string simplification;
  /// What the solver has minimized. Nullopt if there is no plan.
  std::optional<solver::Cost> cost;
  /// Such a graph loses to any that the host can run, whatever they cost.
  bool outgrowsHost = false;
  Planned planned;
  std::vector<Diagnostic> diagnostics;
};

Attempt attempt(Session &session, CandidateGraph &graph, const PlanningOptions &options) {
  ModuleOp module = *graph.module;
  Attempt own{&graph, describeSimplification(module)};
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
    own.cost = solver::add(placed.solution.score.total, placed.noisePrice);
    own.outgrowsHost = outgrowsHost(placed.model, options.settings->system);
  });
  if (failed(passes.run(module)) || hasError)
    own.cost.reset();
  return own;
}

} // namespace

llvm::Expected<Planned> planCheapestGraph(Session &session, const PlanningOptions &options) {
  TAC_ASSIGN(std::vector<CandidateGraph> graphs,
             candidateGraphs(std::move(session.module), options.simplification,
                             [&](ModuleOp module, function_ref<void(OpPassManager &)> add) {
                               PassManager &passes = session.newPipeline();
                               add(passes);
                               return session.diagnostics.check(passes.run(module));
                             }));
  Attempt best = attempt(session, graphs.front(), options);
  for (CandidateGraph &graph : llvm::drop_begin(graphs)) {
    if (!graph.suits(*options.settings))
      continue;
    Attempt other = attempt(session, graph, options);
    if (other.cost && (!best.cost || std::pair(other.outgrowsHost, *other.cost) <
                                         std::pair(best.outgrowsHost, *best.cost)))
      best = std::move(other);
  }
  for (Diagnostic &diagnostic : best.diagnostics)
    session.context->getDiagEngine().emit(std::move(diagnostic));
  session.module = std::move(best.graph->module);
  TAC_TRY(session.diagnostics.check(success(best.cost.has_value())));
  TAC_TRY(session.verify());

  report::Plan &plan = best.planned.plan;
  plan.simplification = best.simplification;
  plan.declinesSimplification = best.graph->kind == CandidateGraph::Unchanged &&
                                graphs.front().kind == CandidateGraph::Simplified;
  if (auto source = session.module.get()->getAttrOfType<FloatAttr>(tfl::kSourceUs))
    plan.sourceUs = source.getValueAsDouble();
  return std::move(best.planned);
}

} // namespace tac
