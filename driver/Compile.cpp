#include "driver/Compile.h"

#include "dialect/ModelFacts.h"
#include "driver/AccuracyReport.h"
#include "driver/Causes.h"
#include "driver/DeviceModels.h"
#include "driver/Exactness.h"
#include "driver/Explain.h"
#include "driver/HostForms.h"
#include "driver/MemorySearch.h"
#include "driver/ModelWriter.h"
#include "driver/OpList.h"
#include "driver/OptionChecks.h"
#include "driver/PassTesting.h"
#include "driver/PlanReport.h"
#include "driver/Planning.h"
#include "driver/Settings.h"
#include "quantization/WeightStore.h"
#include "report/Formats.h"
#include "support/Error.h"
#include "transforms/Pipelines.h"
#include "transforms/memory/PackMemory.h"
#include "transforms/partition/Passes.h"
#include "transforms/simplify/OpCounts.h"

#include "llvm/Support/Path.h"

using namespace mlir;

namespace tac {

namespace {

/// One run: it reads the model, runs pipelines on it, and writes the outputs.
class Compilation {
public:
  Compilation(const CompileOptions &options, llvm::MemoryBufferRef input, raw_ostream &out,
              raw_ostream &log)
      : options(options), out(out), log(log), session(input, log) {}

  llvm::Expected<std::optional<report::Plan>> run() {
    TAC_ASSIGN(settings, loadSettings(options, *session.context));
    bool places = settings && !options.passes;
    // Build the pipeline first, so that the calibration file is read in parallel with the model.
    PassManager &preparation = session.newPipeline(places && !settings->system.passes.empty());
    TAC_ASSIGN(PreparationOptions steps, preparationOptions(places));
    bool isNormal = addPreparationPipeline(preparation, steps);
    protectInputs();
    TAC_TRY(session.read(options.dropUnknownFields));
    ModelWriter writer(session, options.input, outputs, out);
    writer.noteChange(whyOptionsMayChangeResults(options));
    if (steps.fixesSizes)
      writer.noteChange("its sizes are now fixed, since the host cannot resize");
    writer.noteChange(whyPassesMayChangeResults(preparation));
    if (places && mustPlanMemoryAgain(*session.module, settings->system, options.memory)) {
      if (session.isTflite())
        measureSource();
      memory::dropOffsets(*session.module);
    }
    TAC_TRY(session.run(preparation));
    if (places && !sourcePeakBytes)
      measureSource();
    TAC_TRY(places ? placeAndWrite(writer) : convertAndWrite(writer, isNormal));
    TAC_TRY(outputs.commit());
    if (plan)
      report::writeSummary(*plan, log);
    else if (accuracy)
      report::writeAccuracy(*accuracy, writer.writtenBytes(), log);
    out << explanation;
    if (options.leaksMemory)
      session.leak();
    return std::move(plan);
  }

private:
  void protectInputs() {
    outputs.protectSource(options.input, session.input.getBuffer());
    protectFilesOf(options, outputs);
    if (settings)
      protectFilesOf(settings->system, outputs);
  }

  void measureSource() {
    memory::Rules rules(settings->system);
    sourcePeakBytes = footprintOf(subgraphsOf(*session.module), rules).peakBytes;
  }

  std::optional<ModelFormat> outputFormat() const {
    return llvm::expectedToOptional(formatOfOutput(options.output));
  }

  llvm::Expected<PreparationOptions> preparationOptions(bool places) {
    PreparationOptions steps{.isNormal = session.isTflite(),
                             .calibration = options.calibration,
                             .inputShapes = options.inputShapes,
                             .fixesSizes = places && settings->system.hostTarget().hasFixedSizes,
                             .forcedRewrites = options.forcedRewrites,
                             .catalog = settings ? settings->catalog : nullptr,
                             .settings = places ? settings : nullptr,
                             .mustEndNormal = places};
    if (!steps.catalog && !steps.forcedRewrites.empty()) {
      TAC_ASSIGN(PlacementSettings alone, extend({}, options, *session.context));
      steps.catalog = alone.catalog;
    }
    // Resolve the names here, so that an error blames the flag and not the model.
    for (const std::string &request : steps.forcedRewrites)
      TAC_TRY(steps.catalog->resolve(request).takeError());
    return steps;
  }

  std::optional<SimplifyOptions> simplification() const {
    bool isDefault = (settings || options.quantizes) && options.rewrites && !options.passes;
    if (!options.simplifies.value_or(isDefault))
      return std::nullopt;
    const quantize::Options &kept = options.quantization;
    bool selectsOps = (settings && !settings->system.constraints.empty()) ||
                      !options.explained.empty() || !kept.keptNames.empty() ||
                      !kept.keptKinds.empty() || !kept.customCodes.empty();
    return SimplifyOptions{.recordSources = selectsOps};
  }

  std::optional<quantize::Options> quantization() const {
    if (!options.quantizes || options.choosesPrecision)
      return std::nullopt;
    quantize::Options own = options.quantization;
    own.weights = std::make_shared<quantization::WeightStore>(session.context.get());
    return own;
  }

  /// Simplifies and quantizes a model that is not placed.
  llvm::Error optimize(bool &isNormal) {
    auto prepare = [&](PreparationOptions steps) {
      steps.isNormal = isNormal;
      steps.mustEndNormal = false;
      return session.run(
          [&](OpPassManager &passes) { isNormal = addPreparationPipeline(passes, steps); });
    };
    if (std::optional<SimplifyOptions> own = simplification()) {
      session.module.get()->removeAttr(kOpsBefore);
      TAC_TRY(prepare({.simplification = own}));
      if (std::string change = describeSimplification(*session.module); !change.empty())
        emitRemark(UnknownLoc::get(session.context.get()), "simplified " + change);
    }
    return prepare({.quantization = quantization()});
  }

  /// Runs any named passes, and writes the model or lists its ops.
  llvm::Error convertAndWrite(ModelWriter &writer, bool isNormal) {
    TAC_TRY(optimize(isNormal));
    if (options.passes) {
      PassManager &passes = session.newPipeline(/*verifiesEachPass=*/true);
      TAC_TRY(options.passes(passes, settings));
      writer.noteChange(whyPassesMayChangeResults(passes));
      TAC_TRY(session.diagnostics.check(passes.run(*session.module)));
      if (settings)
        writer.noteChange(whyRewritesMayChangeResults(*session.module, *settings));
    }
    accuracy = takeAccuracy(*session.module);
    if (options.passes)
      session.module.get()->removeAttr(kOpsBefore);
    else if (simplification() || options.quantizes || !options.calibration.empty())
      dropRunAttributes(*session.module);
    std::string output = options.output.empty() ? "-" : options.output;
    if ((options.passes || !isNormal) &&
        (options.listsOps || llvm::cantFail(formatOfOutput(output)) == ModelFormat::Tflite))
      TAC_TRY(session.run(addNormalizationPipeline));
    return options.listsOps ? listOps(*session.module, options.expressions, out)
                            : writer.write(output);
  }

  llvm::Error place() {
    bool ranksFallbacks = llvm::any_of(
        options.reports, [](StringRef path) { return path.ends_with_insensitive(".html"); });
    // A baseline would not take advantage of a lifted rule.
    bool seeksCauses = settings->system.deviceCount() > 1 &&
                       settings->solver.strategy == solver::Strategy::Optimal &&
                       (ranksFallbacks || isSmallEnoughForCauses(*session.module));
    // Explanations re-solve the model under other rules, so they need a copy without rewrites.
    TAC_ASSIGN(Planned planned,
               planBestGraph(session, {.settings = settings,
                                       .simplification = simplification(),
                                       .quantization = quantization(),
                                       .memory = options.memory,
                                       .keepsUnplaced = ranksFallbacks || seeksCauses ||
                                                        !options.explained.empty()}));
    dropRunAttributes(*session.module);
    plan = std::move(planned.plan);
    plan->memory.sourcePeakBytes = sourcePeakBytes.value_or(0);
    plan->accuracy = takeAccuracy(*session.module);
    if (!options.frontier.empty()) {
      TAC_ASSIGN(plan->frontier, report::Frontier::read(options.frontier));
    }
    plan->model = llvm::sys::path::filename(session.input.getBufferIdentifier()).str();
    if (!options.explained.empty()) {
      TAC_ASSIGN(explanation, explain(*planned.unplaced, planned.settings, options.explained));
    }
    if (ranksFallbacks)
      plan->fallbacks = rankFallbacks(*planned.unplaced, planned.settings);
    if (seeksCauses && hasRefusals(*plan))
      causeSearch = {std::move(planned.unplaced), planned.settings, /*isThorough=*/ranksFallbacks};
    if (llvm::Error error =
            options.failOnFallback ? refuseFallbacks(*plan) : llvm::Error::success())
      return session.diagnostics.inFile(std::move(error));
    return llvm::Error::success();
  }

  /// Runs the search that `place` has prepared, if that is still to be done.
  void addCauses() {
    if (std::optional<CauseSearch> own = std::exchange(causeSearch, std::nullopt))
      plan->causes = findCauses(*own->unplaced, *own->settings, own->isThorough);
  }

  llvm::Error placeAndWrite(ModelWriter &writer) {
    bool compiles = options.compilesPartitions &&
                    llvm::any_of(settings->system.devices, [](const Device &device) {
                      return device.compiler.call != nullptr;
                    });
    if (compiles && options.composites)
      return makeError("a device's compiler and --composites each give partitions another form; "
                       "add --compile-partitions=off");
    if (compiles)
      writer.noteChange("a device's compiler may have replaced its ops");
    TAC_TRY(chooseFormForHost(settings->system, options, session));
    TAC_TRY(place());
    if (outputFormat() == ModelFormat::Firmware)
      warnOfIdleAccelerators(*plan, session);
    if (outputs.isSource(options.output))
      writer.noteChange(whyRewritesMayChangeResults(*session.module, *settings));

    // Add the folder first, since other outputs may be written into it.
    TAC_TRY(outputs.addFolder(options.deviceFolder));
    // The flat model is the placed module itself, so it is written before outlining.
    bool hasOutput = !options.output.empty();
    bool isOutlined = !options.composites && (outputFormat() == ModelFormat::Text ||
                                              outputFormat() == ModelFormat::Bytecode);
    if (const Arena *arena = memory::Rules(settings->system).arena)
      writer.setArena(*arena, plan->memory.arenaBytes.value_or(0));
    if (hasOutput && !isOutlined && !compiles && !options.composites)
      TAC_TRY(writer.write(options.output, /*meanwhile=*/[&] { addCauses(); }));
    addCauses();
    plan->fileBytes = writer.writtenBytes();
    if (!plan->fileBytes && (plan->accuracy || !options.reports.empty()))
      plan->fileBytes = writer.measure();
    if (options.composites)
      TAC_TRY(writeAfter(createWrapComposites(settings), writer));
    if (isOutlined || compiles || !options.deviceFolder.empty())
      TAC_TRY(session.run(addOutliningPipeline));
    if (compiles)
      TAC_TRY(runPass(createCompilePartitions(settings)));
    if (isOutlined)
      TAC_TRY(writer.write(options.output));
    else if (hasOutput && compiles)
      TAC_TRY(writeAfter(createInlineCalls(), writer));
    if (!options.deviceFolder.empty())
      TAC_TRY(writeDeviceModels(writer));
    for (const std::string &path : options.reports)
      TAC_TRY(writeReport(path, llvm::cantFail(report::writerFor(path))));
    return options.overlay.empty() ? llvm::Error::success()
                                   : writeReport(options.overlay, report::writeOverlay);
  }

  llvm::Error writeReport(StringRef path, report::PlanWriter write) {
    return outputs.add(path, [&](raw_ostream &file) { write(*plan, file); });
  }

  llvm::Error runPass(std::unique_ptr<Pass> pass) {
    return session.run([&](OpPassManager &passes) { passes.addPass(std::move(pass)); });
  }

  /// Runs the pass and writes the main output. The per-device models do not see the pass's changes.
  llvm::Error writeAfter(std::unique_ptr<Pass> pass, ModelWriter &writer) {
    OwningOpRef<ModuleOp> placed = options.deviceFolder.empty() ? nullptr : session.module->clone();
    TAC_TRY(runPass(std::move(pass)));
    TAC_TRY(writer.write(options.output));
    if (placed)
      session.module = std::move(placed);
    return llvm::Error::success();
  }

  llvm::Error writeDeviceModels(ModelWriter &writer) {
    TimingScope timing = session.timing.nest("Export");
    if (tfl::hasMetadata(*session.module, tfl::kArenaPlanEntry))
      session.diagnostics.warn("its offline memory plan does not fit the models per device, which "
                               "leave it out; the flat model keeps it");
    TAC_TRY(writer.copyWeightsInto(options.deviceFolder));
    return emitDeviceModels(*session.module, settings->system, *plan, options.deviceFolder, outputs,
                            session.diagnostics);
  }

  struct CauseSearch {
    OwningOpRef<ModuleOp> unplaced;
    SharedSettings settings;
    bool isThorough = false;
  };

  const CompileOptions &options;
  raw_ostream &out;
  raw_ostream &log;
  Session session;
  SharedSettings settings;
  std::optional<report::Plan> plan;
  std::optional<CauseSearch> causeSearch;
  /// For a model that is quantized but not placed.
  std::optional<report::Accuracy> accuracy;
  std::string explanation;
  std::optional<int64_t> sourcePeakBytes;
  OutputFiles outputs;
};

} // namespace

llvm::Expected<std::optional<report::Plan>> compile(const CompileOptions &options, raw_ostream &out,
                                                    raw_ostream &log) {
  TAC_TRY(checkOptions(options));
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> input, mapModel(options.input));
  if (!options.splitInputFile && !options.verifyDiagnostics)
    return Compilation(options, *input, out, log).run();
  TAC_TRY(testPasses(options, *input, out));
  return std::nullopt;
}

} // namespace tac
