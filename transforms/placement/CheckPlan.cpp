#include "transforms/placement/Passes.h"

#include "transforms/placement/PlacementAnalysis.h"
#include "transforms/placement/PlanChecker.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_CHECKPLAN
#include "transforms/placement/Passes.h.inc"

namespace {

class CheckPlan : public PlacementPass<impl::CheckPlanBase<CheckPlan>> {
public:
  using PlacementPass::PlacementPass;

private:
  LogicalResult run(ModuleOp module) override {
    auto total = module->getAttrOfType<FloatAttr>(tfl::kTotalUs);
    if (!total)
      return emitError(module.getLoc(), "the module has no plan; run tac-place first");
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
    if (failed(subgraphs))
      return failure();
    if (auto mismatch = findPlanMismatch(module, *subgraphs, *settings, total.getValueAsDouble()))
      return emitError(module.getLoc(), "the model does not match its plan: ")
             << *mismatch
             << "; unless you edited it, this is an internal error, so please report it and try "
                "--rewrites=off";
    return success();
  }
};

} // namespace

std::unique_ptr<Pass> createCheckPlan(SharedSettings settings) {
  return std::make_unique<CheckPlan>(std::move(settings));
}

} // namespace tac
