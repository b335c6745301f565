#include "transforms/placement/Passes.h"

#include "dialect/Constants.h"
#include "transforms/placement/PlacementAnalysis.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_COSTSOURCE
#include "transforms/placement/Passes.h.inc"

namespace {

class SourceCoster : public PlacementPass<impl::CostSourceBase<SourceCoster>> {
public:
  using PlacementPass::PlacementPass;

private:
  bool isStage() const override { return false; }

  LogicalResult run(ModuleOp module) override {
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
    if (failed(subgraphs))
      return failure();
    module->removeAttr(tfl::kSourceUs);
    const System &system = settings->system;
    const Device &host = system.devices[system.host];
    DenseMap<Operation *, int64_t> runs;
    solver::Cost total = 0;
    for (func::FuncOp function : subgraphs->callersFirst()) {
      int64_t count = subgraphs->isEntry(function) ? 1 : 0;
      for (Operation *caller : subgraphs->callersOf(function))
        count = solver::add(
            count, solver::multiply(runs.lookup(caller->getParentOp()), bodyRuns(caller, system)));
      runs[function] = count;
      // A body continues its caller's partition, so only an entry function is launched.
      bool needsLaunch = subgraphs->isEntry(function);
      for (tfl::Operator op : function.getOps<tfl::Operator>()) {
        if (tfl::expandsConstant(op))
          continue;
        std::optional<double> own = llvm::expectedToOptional(host.costs.microseconds(op));
        if (!own)
          return success();
        solver::Cost launch =
            std::exchange(needsLaunch, false) ? toTicks(host.costs.launchMicroseconds()) : 0;
        total = solver::add(total, solver::multiply(solver::add(toTicks(*own), launch), count));
      }
    }
    module->setAttr(tfl::kSourceUs, Builder(module).getF64FloatAttr(toMicroseconds(total)));
    return success();
  }
};

} // namespace

std::unique_ptr<Pass> createCostSource(SharedSettings settings) {
  return std::make_unique<SourceCoster>(std::move(settings));
}

} // namespace tac
