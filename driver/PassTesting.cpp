#include "driver/PassTesting.h"

#include "driver/ModuleFiles.h"
#include "driver/Settings.h"
#include "support/Error.h"
#include "support/MlirText.h"
#include "support/OutputFiles.h"
#include "support/Text.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Support/ToolUtilities.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace tac {

static llvm::Expected<bool> passesChunk(const CompileOptions &options, llvm::SourceMgr &sources,
                                        raw_ostream &out, raw_ostream &log) {
  std::unique_ptr<MLIRContext> context = makeContext();
  TAC_ASSIGN(auto settings, loadSettings(options, *context));
  PassManager passes(context.get(), ModuleOp::getOperationName(), PassManager::Nesting::Implicit);
  if (options.passes)
    TAC_TRY(options.passes(passes, settings));
  auto run = [&] {
    OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, context.get());
    if (!module || failed(passes.run(*module)))
      return false;
    printModule(*module, out);
    return true;
  };
  if (!options.verifyDiagnostics) {
    SourceMgrDiagnosticHandler handler(sources, context.get(), log);
    return run();
  }
  SourceMgrDiagnosticVerifierHandler handler(sources, context.get(), log);
  run();
  return succeeded(handler.verify());
}

static llvm::Error printChunks(const CompileOptions &options, llvm::MemoryBufferRef input,
                               raw_ostream &out, raw_ostream &log) {
  std::string setupError;
  auto process = [&](std::unique_ptr<llvm::MemoryBuffer> chunk, raw_ostream &stream) {
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(std::move(chunk), SMLoc());
    llvm::Expected<bool> passed = passesChunk(options, sources, stream, log);
    if (passed)
      return success(*passed);
    setupError = llvm::toString(passed.takeError());
    return failure();
  };
  StringRef marker = options.splitInputFile ? kDefaultSplitMarker : "";
  TAC_ASSIGN(auto text, prepareMlirText(input.getBuffer(), input.getBufferIdentifier()));
  if (succeeded(splitAndProcessBuffer(std::move(text), process, out, marker, marker)))
    return llvm::Error::success();
  if (!setupError.empty())
    return llvm::createStringError(setupError);
  return makeError("{0}: see the diagnostics above", printable(input.getBufferIdentifier()));
}

llvm::Error testPasses(const CompileOptions &options, llvm::MemoryBufferRef input, raw_ostream &out,
                       raw_ostream &log) {
  if (llvm::expectedToOptional(formatOfInput(input)) != ModelFormat::Text ||
      (!options.output.empty() &&
       llvm::cantFail(formatOfOutput(options.output)) != ModelFormat::Text))
    return makeError("-split-input-file and -verify-diagnostics read and write MLIR text only");
  if (options.output.empty() || options.output == "-")
    return printChunks(options, input, out, log);
  std::string text;
  llvm::raw_string_ostream buffer(text);
  TAC_TRY(printChunks(options, input, buffer, log));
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
