#include "compat/Translate.h"

#include "compat/Passes.h"
#include "compat/RuntimeMetadata.h"
#include "driver/ExternalWeights.h"
#include "driver/ModuleFiles.h"
#include "driver/Settings.h"
#include "flatbuffer/Export.h"
#include "support/Error.h"
#include "support/OutputFiles.h"
#include "transforms/Pipelines.h"

#include "llvm/Support/Path.h"

using namespace mlir;

namespace tac {

namespace {

/// For each listed device and the host. -1 stands for an op that the device refuses.
void attachCosts(ModuleOp module, const PlacementSettings &settings, ArrayRef<std::string> listed) {
  Builder builder(module);
  Legalizer legalizer(settings, nullptr);
  module.walk([&](tfl::Operator op) {
    NamedAttrList costs;
    for (auto [index, device] : llvm::enumerate(settings.system.devices)) {
      auto isThis = [&](StringRef name) { return name.trim().equals_insensitive(device.name); };
      if (std::cmp_not_equal(index, settings.system.host) && llvm::none_of(listed, isThis))
        continue;
      double cost = legalizer.whyNot(op, static_cast<int>(index))
                        ? -1
                        : llvm::expectedToOptional(device.costs.microseconds(op)).value_or(-1);
      costs.append(device.name, builder.getF32FloatAttr(static_cast<float>(cost)));
    }
    op->setDiscardableAttr(tfl::kPerDeviceCosts, costs.getDictionary(op.getContext()));
  });
}

class Translation {
public:
  Translation(const TranslateOptions &options, llvm::MemoryBufferRef input, raw_ostream &log)
      : options(options), input(input), context(makeContext()),
        diagnostics(*context, input.getBufferIdentifier(), log) {}

  llvm::Error run(raw_ostream &out) {
    StringRef config = options.config.empty() ? StringRef(compat::kLegacyConfig) : options.config;
    TAC_ASSIGN(PlacementSettings loaded, PlacementSettings::load(config, {}, *context));
    settings = std::make_shared<PlacementSettings>(std::move(loaded));
    protectFilesOf(settings->system, outputs);
    // The output may be in other precisions, or be text.
    outputs.protectSource(options.input, input.getBuffer());
    TAC_ASSIGN(module, readModule(input, *context, /*dropUnknownFields=*/false, diagnostics));
    ExternalWeights weights(*module, options.input,
                            llvm::cantFail(formatOfInput(input)) == ModelFormat::Tflite, outputs,
                            diagnostics);
    TAC_TRY(place());
    if (options.output != "-")
      TAC_TRY(weights.copyBeside(options.output, *module));
    if (options.exportsRuntimeMetadata)
      TAC_TRY(writeMetadata());

    flatbuffer::FileImage image;
    if (!options.outputsMlir) {
      llvm::Expected<flatbuffer::FileImage> exported = flatbuffer::exportModel(*module);
      if (!exported)
        return diagnostics.inFile(exported.takeError());
      image = std::move(*exported);
    }
    auto write = [&](raw_ostream &file) {
      options.outputsMlir ? printModule(*module, file) : image.writeTo(file);
    };
    if (options.output == "-")
      write(out);
    else
      TAC_TRY(outputs.add(options.output, write));
    return outputs.commit();
  }

private:
  llvm::Error place() {
    PassManager passes(context.get());
    // It fails only where the flags are not registered.
    std::ignore = applyPassManagerCLOptions(passes);
    applyDefaultTimingPassManagerCLOptions(passes);
    compat::addTacPipeline(passes, settings, options.devices, options.outputsMlir,
                           options.inlinesSubgraphs);
    return diagnostics.check(passes.run(*module));
  }

  llvm::Error writeMetadata() {
    attachCosts(*module, *settings, options.devices);
    // Positions are those in a .tflite file, whatever the form of the output.
    OwningOpRef<ModuleOp> flat = module->clone();
    PassManager passes(context.get());
    addNormalizationPipeline(passes);
    if (options.outputsMlir)
      TAC_TRY(diagnostics.check(passes.run(*flat)));
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(*flat);
    TAC_TRY(diagnostics.check(subgraphs));
    SmallString<128> path(options.output);
    llvm::sys::path::replace_extension(path, "rtmeta");
    return outputs.add(path, [&](raw_ostream &file) {
      file << compat::writeRuntimeMetadata(subgraphs->inFileOrder());
    });
  }

  const TranslateOptions &options;
  llvm::MemoryBufferRef input;
  std::unique_ptr<MLIRContext> context;
  Diagnostics diagnostics;
  SharedSettings settings;
  OwningOpRef<ModuleOp> module;
  OutputFiles outputs;
};

} // namespace

llvm::Error translate(const TranslateOptions &options, raw_ostream &out, raw_ostream &log) {
  if (options.devices.empty())
    return makeError("no device is named; add -device-specs, such as -device-specs=GPU");
  if (options.exportsRuntimeMetadata && options.output == "-")
    return makeError("-export-runtime-metadata writes a file beside the model; name that with -o");
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> input, mapModel(options.input));
  return Translation(options, *input, log).run(out);
}

} // namespace tac
