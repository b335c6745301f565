#include "transforms/Pipelines.h"

#include "mlir/Pass/PassRegistry.h"

namespace tac {

void registerPasses(const std::function<SharedSettings()> &settings) {
  mlir::registerPass([] { return createNormalize(); });
  mlir::registerPass([] { return createInlineCalls(); });
  mlir::registerPass([] { return createSetInputShapes(); });
  mlir::registerPass([] { return createApplyRewrites(); });
  mlir::registerPass([settings] { return createAnnotate(settings()); });
  mlir::registerPass([settings] { return createPlace(settings()); });
  mlir::registerPass([settings] { return createCheckPlan(settings()); });
  mlir::registerPass([] { return createOutline(); });
  mlir::registerPass([settings] { return createWrapComposites(settings()); });
  mlir::registerPass([] { return createFoldConstants(); });
  mlir::registerPass([] { return createRemoveDeadArguments(); });
}

} // namespace tac
