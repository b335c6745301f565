#include "transforms/placement/PlanChecker.h"

#include "transforms/placement/Passes.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_CHECKPLAN
#include "transforms/placement/Passes.h.inc"

namespace {

class CheckPlan : public impl::CheckPlanBase<CheckPlan> {
public:
  explicit CheckPlan(SharedSettings settings) : settings(std::move(settings)) {}

  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(check(getOperation())))
      signalPassFailure();
  }

private:
  LogicalResult check(ModuleOp module) const {
    if (!settings)
      return emitError(module.getLoc(), "tac-check-plan needs a system; pass --config");
    auto total = module->getAttrOfType<FloatAttr>(tfl::kTotalUs);
    if (!total)
      return emitError(module.getLoc(), "the module has no plan; run tac-place first");
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
    if (failed(subgraphs))
      return failure();
    if (auto mismatch = findPlanMismatch(module, *subgraphs, *settings, total.getValueAsDouble()))
      return emitError(module.getLoc(), "the model does not match its plan: ") << *mismatch;
    return success();
  }

  SharedSettings settings;
};

} // namespace

std::unique_ptr<Pass> createCheckPlan(SharedSettings settings) {
  return std::make_unique<CheckPlan>(std::move(settings));
}

} // namespace tac
