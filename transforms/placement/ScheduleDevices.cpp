#include "transforms/placement/ScheduleDevices.h"

#include "solver/concurrent/Scheduler.h"
#include "transforms/placement/Passes.h"
#include "transforms/placement/PlacementAnalysis.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_SCHEDULEDEVICES
#include "transforms/placement/Passes.h.inc"

namespace {

class ScheduleDevices : public PlacementPass<impl::ScheduleDevicesBase<ScheduleDevices>> {
public:
  using PlacementPass::PlacementPass;

private:
  LogicalResult run(ModuleOp module) override {
    Placement *current = placement(/*needsPlan=*/true);
    if (!current)
      return failure();
    solver::Solution &solution = current->solution;
    scheduleDevices(current->model, *settings, solution);
    if (solution.lowerBound > solution.cost())
      return emitError(module.getLoc(), "the schedule is under its own lower bound; this is a "
                                        "fault in tac-opt, so please report it");
    if (std::optional<solver::Cost> bound = analysis().boundOverFormats)
      solution.lowerBound =
          std::clamp<solver::Cost>(*bound - current->noisePrice, 0, solution.lowerBound);
    recordClaim(module, solution);
    return success();
  }
};

} // namespace

solver::Concurrency concurrencyOf(const PlacementSettings &settings) {
  const System &system = settings.system;
  solver::Concurrency concurrency{settings.concurrency, toTicks(system.wakeUs), {}};
  for (int second = 0; second < system.deviceCount(); ++second)
    for (int first = 0; first < second; ++first)
      if (!system.areLinked(first, second))
        concurrency.unlinked.emplace_back(first, second);
  return concurrency;
}

/// Decomposing such an op changes the graph, which the search cannot follow.
static SmallVector<int> nodesWithBodies(const ModelProblem &model) {
  SmallVector<int> nodes;
  for (auto [node, op] : llvm::enumerate(model.ops))
    if (op && !model.subgraphs.bodiesOf(op).empty())
      nodes.push_back(static_cast<int>(node));
  return nodes;
}

void scheduleDevices(ModelProblem &model, const PlacementSettings &settings,
                     solver::Solution &solution) {
  if (settings.concurrency == solver::Concurrency::Serial || !solution.plan)
    return;
  // Another format would change the graph too.
  for (auto [node, index] : llvm::zip_equal(model.problem.nodes, solution.plan->choices)) {
    int format = node.choices[index].format;
    for (solver::Choice &choice : node.choices)
      choice.isAllowed &= choice.format == format;
  }
  solver::schedule(model.problem, concurrencyOf(settings), settings.solver, nodesWithBodies(model),
                   solution);
}

solver::Solution withPipelineFormats(const ModelProblem &model, const PlacementSettings &settings,
                                     solver::Solution solution) {
  solver::Cost serialBound = solution.lowerBound;
  solver::schedule(model.problem, concurrencyOf(settings), settings.solver, nodesWithBodies(model),
                   solution);
  solution.lowerBound = std::min(serialBound, solution.score.total);
  solution.concurrent.reset();
  return solution;
}

solver::Cost concurrentBound(const ModelProblem &model, const PlacementSettings &settings,
                             solver::Solution solution) {
  // Under a baseline's strategy there is no search.
  solver::Options options = settings.solver;
  options.strategy = solver::Strategy::Host;
  solver::schedule(model.problem, concurrencyOf(settings), options, {}, solution);
  return solution.lowerBound;
}

std::unique_ptr<Pass> createScheduleDevices(SharedSettings settings) {
  return std::make_unique<ScheduleDevices>(std::move(settings));
}

} // namespace tac
