#include "driver/ModuleFiles.h"

#include "dialect/Dialect.h"
#include "driver/Bytecode.h"
#include "driver/ForeignFiles.h"
#include "flatbuffer/Import.h"
#include "support/Error.h"
#include "support/MappedFile.h"
#include "support/MlirText.h"
#include "support/Text.h"
#include "transforms/simplify/ModuleChecks.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace tac {

llvm::Expected<ModelFormat> formatOfOutput(StringRef path) {
  std::string extension = llvm::sys::path::extension(path).lower();
  if (extension == ".tflite")
    return ModelFormat::Tflite;
  if (extension == ".mlir" || path == "-")
    return ModelFormat::Text;
  if (extension == ".mlirbc")
    return ModelFormat::Bytecode;
  if (extension == ".cc" || extension == ".cpp")
    return ModelFormat::Firmware;
  return makeError(
      "{0}: the extension picks the format; end the name in .tflite, .mlir, .mlirbc or .cc",
      printable(path));
}

/// Whether the text starts as MLIR can: with a comment, an alias, a value or an op's name.
static bool looksLikeMlir(StringRef text) {
  StringRef start = text.take_front(4096);
  if (start.contains('\0'))
    return false;
  start = start.ltrim();
  StringRef word =
      start.take_while([](char c) { return llvm::isAlnum(c) || c == '.' || c == '_'; });
  return start.starts_with("//") || start.starts_with("{-#") || word == "module" ||
         word.contains('.') || (!start.empty() && StringRef("#!%\"").contains(start.front()));
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> mapModel(StringRef path) {
  if (StringRef advice = adviseOnFolder(path); !advice.empty())
    return makeError("{0}: {1}", printable(path), advice);
  return mapFile(path);
}

llvm::Expected<ModelFormat> formatOfInput(llvm::MemoryBufferRef file) {
  StringRef bytes = file.getBuffer();
  if (flatbuffer::isTflite(bytes))
    return ModelFormat::Tflite;
  if (isBytecode(file))
    return ModelFormat::Bytecode;
  if (bytes.empty())
    return makeError("the file is empty; pass a .tflite model");
  StringRef name = file.getBufferIdentifier();
  if (StringRef advice = adviseOnFile(bytes, name); !advice.empty())
    return llvm::createStringError(advice);
  if (looksLikeMlir(bytes) || hasByteOrderMark(bytes) ||
      (name.ends_with(".mlir") && !bytes.take_front(4096).contains('\0')))
    return ModelFormat::Text;
  return makeError("this is not a .tflite model (bytes 4 to 7 are not \"TFL3\"), nor MLIR; convert "
                   "the model to .tflite first");
}

std::unique_ptr<MLIRContext> makeContext() {
  DialectRegistry registry;
  tfl::registerDialects(registry);
  auto context = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  context->loadDialect<tfl::TFLDialect>();
  return context;
}

llvm::Expected<OwningOpRef<ModuleOp>> readModule(llvm::MemoryBufferRef file, MLIRContext &context,
                                                 bool dropUnknownFields, Diagnostics &diagnostics) {
  llvm::Expected<ModelFormat> format = formatOfInput(file);
  if (!format)
    return diagnostics.inFile(format.takeError());
  if (*format == ModelFormat::Tflite) {
    auto module = flatbuffer::importModel(
        file.getBuffer(), context,
        {dropUnknownFields, [&](const std::string &message) { diagnostics.warn(message); }});
    if (!module)
      return diagnostics.inFile(module.takeError());
    if (llvm::Error error = diagnostics.check(
            success(succeeded(verify(**module)) && succeeded(checkBounds(**module)))))
      return makeError("{0}; the model is not valid, so convert it again",
                       llvm::toString(std::move(error)));
    return module;
  }

  if (*format == ModelFormat::Bytecode && isDamagedBytecode(file.getBuffer()))
    return diagnostics.inFile(
        makeError("it is damaged or cut short, as its checksum shows; copy or write it again"));
  // Bytecode's resources stay in the mapped file.
  auto buffer = llvm::MemoryBuffer::getMemBuffer(file, /*RequiresNullTerminator=*/false);
  if (*format == ModelFormat::Text) {
    TAC_ASSIGN(buffer, prepareMlirText(file.getBuffer(), file.getBufferIdentifier()));
  }
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(buffer), SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  TAC_TRY(diagnostics.check(success(module && succeeded(checkBounds(*module)))));
  return module;
}

void printModule(ModuleOp module, raw_ostream &out) {
  auto isName = [](Location location) { return isa<NameLoc, FusedLoc>(location); };
  WalkResult search = module.walk([&](Operation *op) {
    auto function = dyn_cast<func::FuncOp>(op);
    bool hasName = isName(op->getLoc()) ||
                   (function && llvm::any_of(function.getArguments(), [&](Value argument) {
                      return isName(argument.getLoc());
                    }));
    return hasName ? WalkResult::interrupt() : WalkResult::advance();
  });
  OpPrintingFlags flags;
  flags.assumeVerified();
  if (search.wasInterrupted())
    flags.enableDebugInfo();
  module.print(out, flags);
}

} // namespace tac
