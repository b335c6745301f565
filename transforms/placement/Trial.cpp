#include "transforms/placement/Trial.h"

#include "transforms/placement/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace tac {

LogicalResult runOnCopy(std::unique_ptr<Pass> pass, ModuleOp copy) {
  ScopedDiagnosticHandler silent = silence(copy.getContext());
  PassManager manager(copy.getContext());
  manager.enableVerifier(false);
  manager.addPass(std::move(pass));
  return manager.run(copy);
}

std::optional<double> plannedMicroseconds(ModuleOp copy, const SharedSettings &settings) {
  std::optional<double> cost;
  auto note = [&](const Placement &placed) { cost = toMicroseconds(placed.solution.score.total); };
  if (failed(runOnCopy(createAnnotate(settings), copy)) ||
      failed(runOnCopy(createPlace(settings, note), copy)))
    return std::nullopt;
  return cost;
}

} // namespace tac
