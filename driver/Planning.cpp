#include "driver/Planning.h"

#include "dialect/ModelFacts.h"
#include "driver/MemoryReport.h"
#include "driver/MemorySearch.h"
#include "support/Error.h"
#include "transforms/simplify/OpCounts.h"

using namespace mlir;

namespace tac {

static llvm::Error refuseOverLimit(ModuleOp unplaced, const report::Plan &plan,
                                   const PlanningOptions &options) {
  const report::Memory &memory = plan.memory;
  if (memory.peakBytes <= memory.limitBytes.value_or(INT64_MAX))
    return llvm::Error::success();
  StringRef remedy = ", or shrink the tensors there with --quantize=int8 or a smaller input";
  if (tfl::hasMetadata(unplaced, tfl::kArenaPlanEntry))
    remedy = ", since the model's own memory plan keeps its ops as they are";
  else if (!options.memory.mayTile)
    remedy = ", or turn rewrites on, so that ops can be tiled";
  else if (!memory.arenaBytes && memory.tiledStages.empty())
    remedy = ", or fix every input with --input-shape, so that ops can be tiled";
  std::string arena;
  if (memory.arenaBytes)
    arena = llvm::formatv(", in an arena of {0} bytes with the bookkeeping", *memory.arenaBytes);
  return makeError("it does not fit in --max-memory={0}: the least peak within reach is {1} bytes, "
                   "at {2}{3}; raise the limit{4}",
                   memory.limitBytes.value_or(0), memory.peakBytes, describePeak(plan), arena,
                   remedy);
}

llvm::Expected<Planned> planBestGraph(Session &session, PlanningOptions options) {
  const System &system = options.settings->system;
  options.keepsUnplaced |= plansMemory(options);
  TAC_ASSIGN(std::vector<CandidateGraph> graphs,
             candidateGraphs(std::move(session.module), options.simplification,
                             [&](ModuleOp module, function_ref<void(OpPassManager &)> add) {
                               PassManager &passes = session.newPipeline();
                               add(passes);
                               return session.diagnostics.check(passes.run(module));
                             }));
  auto attempt = [&](CandidateGraph &graph) {
    std::string simplification = describeSimplification(*graph.module);
    Attempt own =
        fitMemory(session, attemptPlan(session, std::move(graph.module), options), options);
    own.planned.plan.simplification = std::move(simplification);
    own.planned.plan.declinesSimplification = graph.kind == CandidateGraph::Unchanged &&
                                              graphs.front().kind == CandidateGraph::Simplified;
    return own;
  };
  Attempt best = attempt(graphs.front());
  for (CandidateGraph &graph : llvm::drop_begin(graphs)) {
    if (!graph.suits(*options.settings))
      continue;
    Attempt other = attempt(graph);
    if (other.cost && (!best.cost || isBetter(other, best, options.memory)))
      best = std::move(other);
  }
  for (Diagnostic &diagnostic : best.diagnostics)
    session.context->getDiagEngine().emit(std::move(diagnostic));
  session.module = std::move(best.module);
  TAC_TRY(session.diagnostics.check(success(best.cost.has_value())));
  TAC_TRY(session.verify());

  report::Plan &plan = best.planned.plan;
  if (auto source = session.module.get()->getAttrOfType<FloatAttr>(tfl::kSourceUs))
    plan.sourceUs = source.getValueAsDouble();
  plan.memory.peakBytes = best.footprint.peakBytes;
  plan.memory.limitBytes = options.memory.limit;
  plan.memory.bookkeepingBytes = best.footprint.bookkeepingBytes;
  if (memory::Rules(system).arena)
    plan.memory.arenaBytes = best.footprint.arenaBytes;
  describeMemory(*session.module, system, plan);
  if (llvm::Error error = refuseOverLimit(best.planned.unplaced.get(), plan, options))
    return session.diagnostics.inFile(std::move(error));
  return std::move(best.planned);
}

} // namespace tac
