#include "compat/Passes.h"

#include "dialect/Constants.h"
#include "support/Text.h"
#include "transforms/Pipelines.h"
#include "transforms/simplify/Passes.h"

#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace tac::compat {

void SystemPass::runOnOperation() {
  if (!settings)
    settings = std::make_shared<PlacementSettings>(
        llvm::cantFail(PlacementSettings::load(kLegacyConfig, {}, getContext())));
  if (failed(runUnder(getOperation())))
    signalPassFailure();
}

LogicalResult ModulePass::runUnder(Operation *root) {
  if (auto module = dyn_cast<ModuleOp>(root))
    return run(module);
  return emitError(root->getLoc()) << getArgument() << " runs on a whole module; do not nest it";
}

FailureOr<int> SystemPass::deviceNamed(StringRef name, Location location) const {
  SmallVector<StringRef> names = system().deviceNames();
  const auto *found = llvm::find(names, name);
  if (found == names.end())
    found =
        llvm::find_if(names, [&](StringRef own) { return own.equals_insensitive(name.trim()); });
  if (found == names.end())
    return emitError(location) << printable(system().name) << " has no device " << quote(name)
                               << "; " << suggest(name, names);
  return static_cast<int>(found - names.begin());
}

FailureOr<SmallVector<int>> SystemPass::devicesNamed(ArrayRef<std::string> names) {
  llvm::SmallSetVector<int, 4> devices;
  for (const std::string &name : names) {
    FailureOr<int> device = deviceNamed(name, getOperation()->getLoc());
    if (failed(device))
      return failure();
    devices.insert(*device);
  }
  devices.insert(system().host);
  return SmallVector<int>(devices.getArrayRef());
}

std::unique_ptr<Pass> withSettings(std::unique_ptr<Pass> systemPass, SharedSettings settings) {
  static_cast<SystemPass &>(*systemPass).setSettings(std::move(settings));
  return systemPass;
}

bool isPlaceable(Operation *op) {
  return !tfl::isSource(op) && !op->hasTrait<OpTrait::IsTerminator>() &&
         !isa<func::CallOp, func::FuncOp, ModuleOp>(op);
}

void addTacPipeline(OpPassManager &passes, const SharedSettings &settings,
                    ArrayRef<std::string> deviceNames, bool outputsMlir, bool inlinesSubgraphs) {
  auto add = [&](std::unique_ptr<Pass> pass) {
    passes.addPass(withSettings(std::move(pass), settings));
  };
  // MLIR output keeps TensorFlow's spellings, as TAC's does.
  if (!outputsMlir)
    addNormalizationPipeline(passes);
  SmallVector<std::string> devices(deviceNames);
  add(createTargetAnnotation({devices}));
  add(createRaiseTargetSubgraphs());
  addConstantFoldingPipeline(passes);
  add(createGetAlternativeSubgraph({devices}));
  add(createComputeCost());
  add(createPickSubgraphs());
  if (inlinesSubgraphs || !outputsMlir)
    passes.addPass(createInlineCalls());
}

void registerPasses(const std::function<SharedSettings()> &settings) {
  using Factory = std::unique_ptr<Pass> (*)();
  for (Factory create : std::initializer_list<Factory>{
           createTargetAnnotation, createRaiseTargetSubgraphs, createGetAlternativeSubgraph,
           createDeviceTransformGpu, createDeviceTransformNnapi, createComputeCost, createGetOpCost,
           createPickSubgraphs})
    registerPass([=] { return withSettings(create(), settings()); });
  registerPass([] { return createFoldConstantsToSubgraph(); });
  registerPass([] { return createFilter(); });
}

} // namespace tac::compat
