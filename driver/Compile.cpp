#include "driver/Compile.h"

#include "dialect/ModelFacts.h"
#include "driver/Bytecode.h"
#include "driver/DeviceModels.h"
#include "driver/Exactness.h"
#include "driver/Explain.h"
#include "driver/ExternalWeights.h"
#include "driver/ModuleChecks.h"
#include "driver/ModuleFiles.h"
#include "driver/OpList.h"
#include "driver/OptionChecks.h"
#include "driver/PassTesting.h"
#include "driver/PlanReport.h"
#include "driver/Settings.h"
#include "flatbuffer/Export.h"
#include "report/Formats.h"
#include "support/Error.h"
#include "support/Text.h"
#include "transforms/Pipelines.h"
#include "transforms/partition/CompilePartitions.h"
#include "transforms/placement/ChoosePrecision.h"
#include "transforms/quantize/Calibration.h"
#include "transforms/quantize/Quantize.h"
#include "transforms/rewrites/decompose/Apply.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/Path.h"

#include <future>

using namespace mlir;

namespace tac {

namespace {

/// One run, from the mapped input to the committed files.
class Compilation {
public:
  Compilation(const CompileOptions &options, llvm::MemoryBufferRef input, raw_ostream &out,
              raw_ostream &log)
      : options(options), input(input), out(out), log(log), context(makeContext()),
        diagnostics(*context, input.getBufferIdentifier(), log) {}

  llvm::Expected<std::optional<report::Plan>> run() {
    TAC_ASSIGN(settings, loadSettings(options, *context));
    // Its text takes about as long to read as the model does.
    if (!options.calibration.empty())
      calibration = std::async(std::launch::async, quantize::readCalibration, options.calibration);
    protectInputs();
    TAC_ASSIGN(module, readModule(input, *context, options.dropUnknownFields, diagnostics));
    bool isTflite = llvm::cantFail(formatOfInput(input)) == ModelFormat::Tflite;
    isNormal = isTflite;
    externalWeights.emplace(*module, options.input, isTflite, outputs, diagnostics);
    if (options.dropUnknownFields)
      noteChange("--drop-unknown-fields may have left out parts of it");
    TAC_TRY(attachCalibration());
    TAC_TRY(setInputShapes());
    TAC_TRY(forceRewrites());
    TAC_TRY(runSystemPasses());
    TAC_TRY(changePrecisions());
    if (settings && !options.passes) {
      TAC_TRY(partition());
    } else if (options.listsOps) {
      TAC_TRY(runNamedPasses());
      TAC_TRY(normalize());
      TAC_TRY(listOps(*module, options.expressions, out));
    } else {
      TAC_TRY(runNamedPasses());
      TAC_TRY(writeModel(options.output.empty() ? "-" : options.output));
    }
    TAC_TRY(outputs.commit());
    if (plan)
      report::writeSummary(*plan, log);
    out << explanation;
    if (options.leaksMemory) {
      llvm::BuryPointer(module.release().getOperation());
      llvm::BuryPointer(std::move(context));
    }
    return std::move(plan);
  }

private:
  void protectInputs() {
    outputs.protectSource(options.input, input.getBuffer());
    protectFilesOf(options, outputs);
    if (settings)
      protectFilesOf(settings->system, outputs);
  }

  /// Keeps the first reason why the output may not compute the same as the source.
  void noteChange(std::string reason) {
    if (change.empty())
      change = std::move(reason);
  }

  /// Every pass runs through here, so that none can change the results unnoticed.
  LogicalResult runPipeline(PassManager &manager) {
    noteChange(whyPassesMayChangeResults(manager));
    return manager.run(*module);
  }

  template <typename... Passes>
  llvm::Error runPasses(Passes... passes) {
    PassManager manager(context.get());
    (manager.addPass(std::move(passes)), ...);
    // These passes trust each other, so one verification at the end serves for all.
    manager.enableVerifier(false);
    return diagnostics.check(
        success(succeeded(runPipeline(manager)) && succeeded(verify(*module))));
  }

  llvm::Error runNamedPasses() {
    if (!options.passes)
      return llvm::Error::success();
    PassManager manager(context.get(), ModuleOp::getOperationName(),
                        PassManager::Nesting::Implicit);
    TAC_TRY(options.passes(manager, settings));
    if (failed(applyPassManagerCLOptions(manager)))
      return makeError("the pass manager's options are not valid");
    isNormal = false;
    return diagnostics.check(runPipeline(manager));
  }

  llvm::Error normalize() {
    if (std::exchange(isNormal, true))
      return llvm::Error::success();
    TAC_TRY(runPasses(createNormalize()));
    return runPasses(createInlineCalls());
  }

  llvm::Error attachCalibration() {
    if (options.calibration.empty())
      return llvm::Error::success();
    TAC_TRY(normalize());
    TAC_ASSIGN(Json ranges, calibration.get());
    if (options.leaksMemory)
      llvm::BuryPointer(std::make_unique<Json>(ranges));
    return quantize::attachCalibration(*module, ranges);
  }

  llvm::Error setInputShapes() {
    if (options.inputShapes.empty())
      return llvm::Error::success();
    TAC_TRY(normalize());
    noteChange("--input-shape has fixed its sizes");
    TAC_TRY(runPasses(createSetInputShapes({llvm::to_vector(options.inputShapes)})));
    return diagnostics.check(checkBounds(*module));
  }

  llvm::Error forceRewrites() {
    if (options.forcedRewrites.empty())
      return llvm::Error::success();
    std::shared_ptr<RewriteCatalog> catalog = settings ? settings->catalog : nullptr;
    if (!catalog) {
      TAC_ASSIGN(PlacementSettings alone, extend({}, options, *context));
      catalog = alone.catalog;
    }
    TAC_TRY(normalize());
    noteChange("--decompose may have changed its results");
    for (const std::string &request : options.forcedRewrites) {
      TAC_ASSIGN(RewriteCatalog::List rewrites, catalog->resolve(request));
      if (llvm::Error error = decompose::force(*module, rewrites, "--decompose=" + request))
        return diagnostics.inFile(std::move(error));
    }
    return diagnostics.check(verify(*module));
  }

  llvm::Error runSystemPasses() {
    if (!settings || options.passes || settings->system.passes.empty())
      return llvm::Error::success();
    TAC_TRY(normalize());
    PassManager manager(context.get(), ModuleOp::getOperationName(),
                        PassManager::Nesting::Implicit);
    for (const auto &pass : settings->system.passes)
      manager.addPass(pass.call());
    noteChange("a plugin's pass may have changed its results");
    isNormal = false;
    return diagnostics.check(runPipeline(manager));
  }

  llvm::Error changePrecisions() {
    if (!options.quantizes && !options.choosesPrecision)
      return llvm::Error::success();
    TAC_TRY(normalize());
    noteChange("quantization may have changed its results");
    quantization::WeightStore store(context.get());
    if (options.choosesPrecision)
      TAC_TRY(diagnostics.check(
          quantize::choosePrecisions(*module, settings, options.quantization, store)));
    else
      TAC_TRY(diagnostics.check(quantize::quantizeModel(*module, options.quantization, store)));
    return diagnostics.check(verify(*module));
  }

  llvm::Error partition() {
    TAC_TRY(normalize());
    bool compiles = options.compilesPartitions &&
                    llvm::any_of(settings->system.devices, [](const Device &device) {
                      return device.compiler.call != nullptr;
                    });
    if (compiles && options.composites)
      return makeError("a device's compiler and --composites each give partitions another form; "
                       "add --compile-partitions=off");
    decompose::chooseForComposites(*module, settings);
    if (!options.explained.empty()) {
      TAC_ASSIGN(explanation, explain(*module, settings, options.explained));
    }
    std::optional<std::vector<report::Fallback>> fallbacks;
    if (llvm::any_of(options.reports,
                     [](StringRef path) { return path.ends_with_insensitive(".html"); }))
      fallbacks = rankFallbacks(*module, settings);
    TAC_TRY(runPasses(createAnnotate(settings), createPlace(settings, [&](const Placement &placed) {
                        plan = describePlacement(placed, *settings);
                        plan->fallbacks = std::move(fallbacks);
                        plan->model = llvm::sys::path::filename(input.getBufferIdentifier()).str();
                      })));
    if (options.failOnFallback && plan)
      if (llvm::Error error = refuseFallbacks(*plan))
        return diagnostics.inFile(std::move(error));

    // The other outputs may go in there too.
    TAC_TRY(outputs.addFolder(options.deviceFolder));
    // The flat model is the placed module itself, so it is written before outlining.
    bool hasOutput = !options.output.empty();
    bool isOutlined = hasOutput && !options.composites &&
                      llvm::cantFail(formatOfOutput(options.output)) != ModelFormat::Tflite;
    if (options.composites)
      TAC_TRY(writeAfter(createWrapComposites(settings)));
    else if (hasOutput && !isOutlined && !compiles)
      TAC_TRY(writeModel(options.output));
    if (isOutlined || compiles || !options.deviceFolder.empty())
      TAC_TRY(runPasses(createOutline(), createFoldConstants({.foldAllConstants = true}),
                        createRemoveDeadArguments()));
    if (compiles) {
      noteChange("a device's compiler may have replaced its ops");
      if (llvm::Error error = compilePartitions(*module, settings->system))
        return diagnostics.inFile(std::move(error));
    }
    if (isOutlined)
      TAC_TRY(writeModel(options.output));
    else if (hasOutput && compiles)
      TAC_TRY(writeAfter(createInlineCalls()));
    if (!options.deviceFolder.empty())
      TAC_TRY(writeDeviceModels());
    for (const std::string &path : options.reports)
      TAC_TRY(writeReport(path, llvm::cantFail(report::writerFor(path))));
    return options.overlay.empty() ? llvm::Error::success()
                                   : writeReport(options.overlay, report::writeOverlay);
  }

  llvm::Error writeReport(StringRef path, report::PlanWriter write) {
    return outputs.add(path, [&](raw_ostream &file) { write(*plan, file); });
  }

  /// The pass is for the output alone, and not for the models per device.
  llvm::Error writeAfter(std::unique_ptr<Pass> pass) {
    OwningOpRef<ModuleOp> placed = options.deviceFolder.empty() ? nullptr : module->clone();
    TAC_TRY(runPasses(std::move(pass)));
    TAC_TRY(writeModel(options.output));
    if (placed)
      module = std::move(placed);
    return llvm::Error::success();
  }

  llvm::Error writeDeviceModels() {
    if (tfl::hasMetadata(*module, tfl::kArenaPlanEntry))
      diagnostics.warn("its offline memory plan does not fit the models per device, which leave it "
                       "out; the flat model keeps it");
    TAC_TRY(externalWeights->copyInto(options.deviceFolder, *module));
    return emitDeviceModels(*module, settings->system, *plan, options.deviceFolder, outputs,
                            diagnostics);
  }

  llvm::Error addModelFile(StringRef path, OutputFiles::Writer write) {
    TAC_TRY(externalWeights->copyBeside(path, *module));
    if (!outputs.isSource(path))
      return outputs.add(path, write);
    if (settings)
      noteChange(whyRewritesMayChangeResults(*module, *settings));
    if (!change.empty())
      return makeError("{0}: this is also the input, and {1}; choose another file", printable(path),
                       change);
    return outputs.addOverSource(path, write);
  }

  llvm::Error writeModel(StringRef path) {
    TAC_ASSIGN(ModelFormat format, formatOfOutput(path));
    if (path == "-") {
      printModule(*module, out);
      return llvm::Error::success();
    }
    if (format == ModelFormat::Text) {
      noteChange(whyTextIsIncomplete());
      return addModelFile(path, [&](raw_ostream &file) { printModule(*module, file); });
    }
    if (format == ModelFormat::Bytecode) {
      LogicalResult written = success();
      TAC_TRY(
          addModelFile(path, [&](raw_ostream &file) { written = writeBytecode(*module, file); }));
      return diagnostics.check(written);
    }
    TAC_TRY(normalize());
    llvm::Expected<flatbuffer::FileImage> image = flatbuffer::exportModel(*module);
    if (!image)
      return diagnostics.inFile(image.takeError());
    return addModelFile(path, [&](raw_ostream &file) { image->writeTo(file); });
  }

  const CompileOptions &options;
  llvm::MemoryBufferRef input;
  raw_ostream &out;
  raw_ostream &log;
  std::unique_ptr<MLIRContext> context;
  Diagnostics diagnostics;
  SharedSettings settings;
  OwningOpRef<ModuleOp> module;
  /// Whether the module is as import gives it: no other spellings, and no calls.
  bool isNormal = false;
  std::optional<report::Plan> plan;
  std::future<llvm::Expected<Json>> calibration;
  std::string explanation;
  /// Why the output may not compute the same as the source. Empty if it does.
  std::string change;
  OutputFiles outputs;
  std::optional<ExternalWeights> externalWeights;
};

} // namespace

llvm::Expected<std::optional<report::Plan>> compile(const CompileOptions &options, raw_ostream &out,
                                                    raw_ostream &log) {
  TAC_TRY(checkOptions(options));
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> input, mapModel(options.input));
  if (!options.splitInputFile && !options.verifyDiagnostics)
    return Compilation(options, *input, out, log).run();
  TAC_TRY(testPasses(options, *input, out, log));
  return std::nullopt;
}

} // namespace tac
