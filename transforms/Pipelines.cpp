#include "transforms/Pipelines.h"

#include "transforms/memory/Passes.h"
#include "transforms/partition/Passes.h"
#include "transforms/placement/FormatSearch.h"
#include "transforms/quantize/Passes.h"
#include "transforms/rewrites/Passes.h"

#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace tac {

void addNormalizationPipeline(OpPassManager &passes) {
  passes.addPass(createNormalize());
  passes.addPass(createInlineCalls());
}

bool addPreparationPipeline(OpPassManager &passes, const PreparationOptions &options) {
  bool isNormal = options.isNormal;
  auto normalize = [&] {
    if (!std::exchange(isNormal, true))
      addNormalizationPipeline(passes);
  };
  auto add = [&](std::unique_ptr<Pass> pass) {
    normalize();
    passes.addPass(std::move(pass));
  };
  if (!options.calibration.empty())
    add(quantize::createAttachCalibration(options.calibration));
  if (!options.inputShapes.empty() || options.fixesSizes)
    add(createSetInputShapes({llvm::to_vector(options.inputShapes), options.fixesSizes}));
  if (options.settings)
    add(createCostSource(options.settings));
  if (!options.forcedRewrites.empty())
    add(createDecompose(options.catalog, options.forcedRewrites));
  if (options.settings && !options.settings->system.passes.empty()) {
    for (const auto &pass : options.settings->system.passes)
      add(pass.call());
    isNormal = false;
  }
  if (options.simplification)
    add(createSimplify(*options.simplification));
  if (options.quantization)
    add(quantize::createQuantize(options.quantization, formatPolicyFor(options.devices)));
  if (options.mustEndNormal)
    normalize();
  return isNormal;
}

void addUnrollingPipeline(OpPassManager &passes) {
  passes.addPass(createUnrollLoops());
  passes.addPass(createSimplify());
}

void addProblemPipeline(OpPassManager &passes, const SharedSettings &settings,
                        PlacementCallback take) {
  passes.addPass(createAnnotate(settings));
  passes.addPass(createEnumerate(settings));
  passes.addPass(createInspectPlacement(std::move(take)));
}

/// Adds the stages after annotation, which make up `-tac-place`.
static void addChoicePipeline(OpPassManager &passes, const SharedSettings &settings,
                              PlacementCallback onFormatsApplied = {},
                              PlacementCallback onApplied = {}) {
  passes.addPass(createEnumerate(settings));
  passes.addPass(createSolve(settings));
  passes.addPass(createApplyFormats(settings));
  passes.addPass(createScheduleDevices(settings));
  if (onFormatsApplied)
    passes.addPass(createInspectPlacement(std::move(onFormatsApplied)));
  passes.addPass(createApplyPlan(settings, std::move(onApplied)));
  passes.addPass(createCheckPlan(settings));
}

void addPlacementPipeline(OpPassManager &passes, const SharedSettings &settings,
                          PlacementCallback onFormatsApplied, PlacementCallback onApplied) {
  if (settings->formats) {
    passes.addPass(quantize::createAbsorbTrainingOps());
    passes.addPass(quantize::createEqualize(settings->formats));
  }
  passes.addPass(createAnnotate(settings));
  addChoicePipeline(passes, settings, std::move(onFormatsApplied), std::move(onApplied));
  passes.addPass(memory::createPackMemory(settings));
}

void addOutliningPipeline(OpPassManager &passes) {
  passes.addPass(createOutline());
  addConstantFoldingPipeline(passes);
}

void addConstantFoldingPipeline(OpPassManager &passes) {
  passes.addPass(createFoldConstants({.foldAllConstants = true}));
  passes.addPass(createRemoveDeadArguments());
}

void registerPasses(const std::function<SharedSettings()> &settings) {
  using Factory = std::unique_ptr<Pass> (*)();
  for (Factory create : std::initializer_list<Factory>{
           createNormalize, createInlineCalls, createSetInputShapes, createSimplify,
           createUnrollLoops, createApplyRewrites, quantize::createAbsorbTrainingOps,
           quantize::createRangesToPairs, quantize::createPropagateScales,
           quantize::createFusePairs, quantize::createFoldConversions, quantize::createDequantize,
           quantize::createVerifyScales, createOutline, createFoldConstants,
           createRemoveDeadArguments})
    registerPass(create);
  for (auto *create :
       {createCostSource, createAnnotate, createEnumerate, createSolve, createApplyFormats,
        createScheduleDevices, createCheckPlan, memory::createOrderForMemory, memory::createTile,
        memory::createPackMemory, createWrapComposites, createCompilePartitions})
    registerPass([=] { return create(settings()); });
  registerPass([=] { return createApplyPlan(settings()); });
  registerPass([] { return createDecompose(nullptr, {}); });
  registerPass([] { return quantize::createAttachCalibration(""); });
  registerPass([] { return quantize::createEqualize(std::nullopt); });
  registerPass([=] { return quantize::createQuantize(std::nullopt, formatPolicyFor(settings())); });
  PassPipelineRegistration<>("tac-place",
                             "Enumerate, solve, apply and check a plan for the annotated ops",
                             [=](OpPassManager &passes) { addChoicePipeline(passes, settings()); });
}

} // namespace tac
