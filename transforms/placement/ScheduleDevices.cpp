#include "transforms/placement/Passes.h"

#include "solver/concurrent/Scheduler.h"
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

void scheduleDevices(ModelProblem &model, const PlacementSettings &settings,
                     solver::Solution &solution) {
  if (settings.concurrency == solver::Concurrency::Serial || !solution.plan)
    return;
  // Formats, and decompositions of ops with bodies, change the graph, so they are already decided.
  SmallVector<int> frozen;
  for (auto [index, node] : llvm::enumerate(model.problem.nodes)) {
    int format = node.choices[solution.plan->choices[index]].format;
    for (solver::Choice &choice : node.choices)
      choice.isAllowed &= choice.format == format;
    if (model.ops[index] && !model.subgraphs.bodiesOf(model.ops[index]).empty())
      frozen.push_back(static_cast<int>(index));
  }
  solver::schedule(model.problem, concurrencyOf(settings), settings.solver, frozen, solution);
}

std::unique_ptr<Pass> createScheduleDevices(SharedSettings settings) {
  return std::make_unique<ScheduleDevices>(std::move(settings));
}

} // namespace tac
