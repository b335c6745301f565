#include "driver/Compile.h"

#include "dialect/ModelFacts.h"
#include "driver/DeviceModels.h"
#include "driver/Exactness.h"
#include "driver/Explain.h"
#include "driver/ModelWriter.h"
#include "driver/OpList.h"
#include "driver/OptionChecks.h"
#include "driver/PassTesting.h"
#include "driver/PlanReport.h"
#include "driver/Settings.h"
#include "report/Formats.h"
#include "support/Error.h"
#include "transforms/Pipelines.h"
#include "transforms/partition/Passes.h"
#include "transforms/simplify/Passes.h"

#include "llvm/Support/BuryPointer.h"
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
    std::unique_ptr<PassManager> preparation =
        session.newPipeline(places && !settings->system.passes.empty());
    TAC_ASSIGN(PreparationOptions steps, preparationOptions(places));
    bool isNormal = addPreparationPipeline(*preparation, steps);
    protectInputs();
    TAC_TRY(session.read(options.dropUnknownFields));
    ModelWriter writer(session, options.input, outputs, out);
    writer.noteChange(whyOptionsMayChangeResults(options));
    writer.noteChange(whyPassesMayChangeResults(*preparation));
    TAC_TRY(session.run(*preparation));
    TAC_TRY(places ? placeAndWrite(writer) : convertAndWrite(writer, isNormal));
    TAC_TRY(outputs.commit());
    if (plan)
      report::writeSummary(*plan, log);
    out << explanation;
    if (options.leaksMemory) {
      llvm::BuryPointer(std::move(preparation));
      session.leak();
    }
    return std::move(plan);
  }

private:
  void protectInputs() {
    outputs.protectSource(options.input, session.input.getBuffer());
    protectFilesOf(options, outputs);
    if (settings)
      protectFilesOf(settings->system, outputs);
  }

  llvm::Expected<PreparationOptions> preparationOptions(bool places) {
    PreparationOptions steps{.isNormal = session.isTflite(),
                             .calibration = options.calibration,
                             .inputShapes = options.inputShapes,
                             .forcedRewrites = options.forcedRewrites,
                             .catalog = settings ? settings->catalog : nullptr,
                             .system = places ? &settings->system : nullptr,
                             .mustEndNormal = places};
    if (options.quantizes && !options.choosesPrecision)
      steps.quantization = options.quantization;
    if (!steps.catalog && !steps.forcedRewrites.empty()) {
      TAC_ASSIGN(PlacementSettings alone, extend({}, options, *session.context));
      steps.catalog = alone.catalog;
    }
    // Resolve the names here, so that an error blames the flag and not the model.
    for (const std::string &request : steps.forcedRewrites)
      TAC_TRY(steps.catalog->resolve(request).takeError());
    return steps;
  }

  /// Runs any named passes, and writes the model or lists its ops.
  llvm::Error convertAndWrite(ModelWriter &writer, bool isNormal) {
    if (options.passes) {
      std::unique_ptr<PassManager> passes = session.newPipeline(/*verifiesEachPass=*/true);
      TAC_TRY(options.passes(*passes, settings));
      writer.noteChange(whyPassesMayChangeResults(*passes));
      TAC_TRY(session.diagnostics.check(passes->run(*session.module)));
      if (settings)
        writer.noteChange(whyRewritesMayChangeResults(*session.module, *settings));
    }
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
    // Explanations re-solve the model under other rules, so they need a copy without rewrites.
    OwningOpRef<ModuleOp> unplaced;
    PlacementCallback keepCopy;
    if (ranksFallbacks || !options.explained.empty())
      keepCopy = [&](Placement &) { unplaced = session.module->clone(); };
    TAC_TRY(session.run([&](OpPassManager &passes) {
      addPlacementPipeline(passes, settings, keepCopy,
                           [&](Placement &placed) { plan = describePlacement(placed, *settings); });
    }));
    if (!plan)
      return makeError(
          "the placement gave no plan; this is a fault in tac-opt, so please report it");
    plan->model = llvm::sys::path::filename(session.input.getBufferIdentifier()).str();
    if (!options.explained.empty()) {
      TAC_ASSIGN(explanation, explain(*unplaced, settings, options.explained));
    }
    if (ranksFallbacks)
      plan->fallbacks = rankFallbacks(*unplaced, settings);
    if (llvm::Error error =
            options.failOnFallback ? refuseFallbacks(*plan) : llvm::Error::success())
      return session.diagnostics.inFile(std::move(error));
    return llvm::Error::success();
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
    TAC_TRY(place());
    if (outputs.isSource(options.output))
      writer.noteChange(whyRewritesMayChangeResults(*session.module, *settings));

    // Add the folder first, since other outputs may be written into it.
    TAC_TRY(outputs.addFolder(options.deviceFolder));
    // The flat model is the placed module itself, so it is written before outlining.
    bool hasOutput = !options.output.empty();
    bool isOutlined = hasOutput && !options.composites &&
                      llvm::cantFail(formatOfOutput(options.output)) != ModelFormat::Tflite;
    if (options.composites)
      TAC_TRY(writeAfter(createWrapComposites(settings), writer));
    else if (hasOutput && !isOutlined && !compiles)
      TAC_TRY(writer.write(options.output));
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

  const CompileOptions &options;
  raw_ostream &out;
  raw_ostream &log;
  Session session;
  SharedSettings settings;
  std::optional<report::Plan> plan;
  std::string explanation;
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
