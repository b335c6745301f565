#include "transforms/placement/HostKernels.h"

#include "transforms/placement/Legalizer.h"

using namespace mlir;

namespace tac {

quantize::FormatFilter formatFilterFor(const SharedSettings &settings) {
  if (!settings || settings->system.hostTarget().acceptsEverything())
    return nullptr;
  return [settings](tfl::Operator op, tfl::Operator copy) -> std::string {
    const System &system = settings->system;
    Legalizer legalizer(*settings, /*subgraphs=*/nullptr);
    std::optional<Refusal> refusal = legalizer.whyNot(copy, system.host);
    if (!refusal || llvm::any_of(llvm::seq(system.deviceCount()), [&](int device) {
          return legalizer.mayRun(copy, device) && legalizer.mayConvert(op, copy, device);
        }))
      return "";
    return system.devices[system.host].name + ": " + refusal->message;
  };
}

bool outgrowsHost(const ModelProblem &model, const System &system) {
  if (!system.hostTarget().isFlatOnly)
    return false;
  auto isOnHost = [&](const solver::Choice &choice) { return choice.device == system.host; };
  return llvm::any_of(llvm::zip(model.ops, model.problem.nodes), [&](const auto &pair) {
    const auto &[op, node] = pair;
    return op && llvm::none_of(node.choices, isOnHost);
  });
}

} // namespace tac
