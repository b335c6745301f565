#include "driver/Counterfactual.h"

#include "dialect/DynamicSizes.h"
#include "transforms/Pipelines.h"

#include "mlir/Pass/PassManager.h"

#include <map>

using namespace mlir;

namespace tac {

std::vector<RefusedOps> refusedOpsIn(ModuleOp module, const System &system) {
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return {};
  llvm::DenseSet<Value> sizedAtRunTime = tfl::runTimeSizesOf(*subgraphs).all;
  std::map<RuleId, RefusedOps> found;
  module.walk([&](tfl::Operator op) {
    for (int device = 0; device < system.deviceCount(); ++device)
      if (auto refusal = system.devices[device].target.check({op, &sizedAtRunTime})) {
        RuleId ruleId{device, op.getBuiltinName().str(), tfl::displayKind(op).str(),
                      refusal->rule.str()};
        found.try_emplace(ruleId, ruleId, refusal->message, refusal->isOfType)
            .first->second.ops.push_back(op);
      }
  });
  auto values = llvm::make_second_range(found);
  return {values.begin(), values.end()};
}

SharedSettings withLifted(const PlacementSettings &settings, ArrayRef<RuleId> ruleIds) {
  auto changed = std::make_shared<PlacementSettings>(settings);
  for (const RuleId &ruleId : ruleIds) {
    changed->system.devices[ruleId.device].target.lift(ruleId.builtin, ruleId.kind, ruleId.rule);
    changed->lifted.emplace_back(ruleId.device, ruleId.builtin);
  }
  return changed;
}

FailureOr<ModelProblem> problemUnder(ModuleOp module, const SharedSettings &settings) {
  PassManager manager(module.getContext());
  manager.enableVerifier(false);
  FailureOr<ModelProblem> problem;
  addProblemPipeline(manager, settings,
                     [&](Placement &stated) { problem = std::move(stated.model); });
  if (failed(manager.run(module)))
    return failure();
  return problem;
}

std::optional<Placement> solveUnder(ModuleOp module, const SharedSettings &settings) {
  // Suppress diagnostics, since this plan is never written.
  ScopedDiagnosticHandler silent(module.getContext(), [](Diagnostic &) { return success(); });
  FailureOr<ModelProblem> model = problemUnder(module, settings);
  if (failed(model))
    return std::nullopt;
  solver::Solution solution = solver::solve(model->problem, settings->solver);
  if (!solution.plan)
    return std::nullopt;
  scheduleDevices(*model, *settings, solution);
  return Placement{std::move(*model), std::move(solution)};
}

} // namespace tac
