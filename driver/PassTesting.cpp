#include "driver/PassTesting.h"

#include "dialect/Dialect.h"
#include "driver/ModuleFiles.h"
#include "driver/Settings.h"
#include "support/Error.h"
#include "support/MlirText.h"
#include "support/OutputFiles.h"
#include "support/Text.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

namespace tac {

/// Runs the passes on each chunk as mlir-opt does, with its diagnostics on standard error.
static llvm::Error printChunks(const CompileOptions &options, llvm::MemoryBufferRef input,
                               raw_ostream &out) {
  std::string setupError;
  auto addPasses = [&](PassManager &passes) -> llvm::Error {
    passes.getContext()->disableMultithreading();
    TAC_ASSIGN(SharedSettings settings, loadSettings(options, *passes.getContext()));
    return options.passes ? options.passes(passes, settings) : llvm::Error::success();
  };
  MlirOptMainConfig config;
  config.setPassPipelineSetupFn([&](PassManager &passes) {
    setupError += setupError.empty() ? llvm::toString(addPasses(passes)) : "";
    return success(setupError.empty());
  });
  if (options.splitInputFile)
    config.splitInputFile().outputSplitMarker();
  if (options.verifyDiagnostics)
    config.verifyDiagnostics(SourceMgrDiagnosticVerifierHandler::Level::All);
  DialectRegistry registry;
  tfl::registerDialects(registry);
  TAC_ASSIGN(auto text, prepareMlirText(input.getBuffer(), input.getBufferIdentifier()));
  LogicalResult result = MlirOptMain(out, std::move(text), registry, config);
  if (!setupError.empty())
    return llvm::createStringError(setupError);
  return succeeded(result)
             ? llvm::Error::success()
             : makeError("{0}: see the diagnostics above", printable(input.getBufferIdentifier()));
}

llvm::Error testPasses(const CompileOptions &options, llvm::MemoryBufferRef input,
                       raw_ostream &out) {
  if (llvm::expectedToOptional(formatOfInput(input)) != ModelFormat::Text ||
      (!options.output.empty() &&
       llvm::cantFail(formatOfOutput(options.output)) != ModelFormat::Text))
    return makeError("-split-input-file and -verify-diagnostics read and write MLIR text only");
  if (options.output.empty() || options.output == "-")
    return printChunks(options, input, out);
  std::string text;
  llvm::raw_string_ostream buffer(text);
  TAC_TRY(printChunks(options, input, buffer));
  OutputFiles outputs;
  outputs.protectSource(options.input, input.getBuffer());
  protectFilesOf(options, outputs);
  std::unique_ptr<MLIRContext> context = makeContext();
  TAC_ASSIGN(auto settings, loadSettings(options, *context));
  if (settings)
    protectFilesOf(settings->system, outputs);
  TAC_TRY(outputs.add(options.output, [&](raw_ostream &file) { file << text; }));
  return outputs.commit();
}

} // namespace tac
