#include "driver/ModelWriter.h"

#include "dialect/ops/Sources.h"
#include "driver/Bytecode.h"
#include "driver/Exactness.h"
#include "driver/Firmware.h"
#include "support/Error.h"
#include "support/Text.h"

#include <thread>

using namespace mlir;

namespace tac {

ModelWriter::ModelWriter(Session &session, StringRef sourcePath, OutputFiles &outputs,
                         raw_ostream &out)
    : session(session), outputs(outputs), out(out),
      externalWeights(*session.module, sourcePath, session.isTflite(), outputs,
                      session.diagnostics) {}

void ModelWriter::noteChange(std::string reason) {
  if (change.empty())
    change = std::move(reason);
}

llvm::Error ModelWriter::addFile(StringRef path, OutputFiles::Writer write) {
  TAC_TRY(externalWeights.copyBeside(path, *session.module));
  if (!outputs.isSource(path))
    return outputs.add(path, write);
  if (!change.empty())
    return makeError("{0}: this is also the input, and {1}; choose another file", printable(path),
                     change);
  return outputs.addOverSource(path, write);
}

llvm::Error ModelWriter::write(StringRef path, function_ref<void()> meanwhile) {
  TimingScope timing = session.timing.nest("Export");
  ModuleOp module = *session.module;
  TAC_ASSIGN(ModelFormat format, formatOfOutput(path));
  if (path == "-") {
    printModule(module, out);
    return llvm::Error::success();
  }
  if (format == ModelFormat::Text) {
    noteChange(whyTextIsIncomplete());
    return addFile(path, [&](raw_ostream &file) { printModule(module, file); });
  }
  if (format == ModelFormat::Bytecode) {
    LogicalResult written = success();
    TAC_TRY(addFile(path, [&](raw_ostream &file) { written = writeBytecode(module, file); }));
    return session.diagnostics.check(written);
  }
  llvm::Expected<flatbuffer::FileImage> image = flatbuffer::exportModel(module);
  if (!image)
    return session.diagnostics.inFile(image.takeError());
  lastBytes = image->size();
  if (format == ModelFormat::Firmware)
    return addFirmware(path, *image);
  return addFile(path, [&](raw_ostream &file) {
    constexpr uint64_t kBytesWorthAThread = uint64_t{1} << 23;
    if (!meanwhile || image->size() < kBytesWorthAThread)
      return image->writeTo(file);
    std::jthread writing([&] { image->writeTo(file); });
    meanwhile();
  });
}

llvm::Error ModelWriter::addFirmware(StringRef path, const flatbuffer::FileImage &image) {
  ModuleOp module = *session.module;
  if (module.walk([](tfl::ExternalConstOp) { return WalkResult::interrupt(); }).wasInterrupted())
    return makeError("{0}: firmware cannot read weights from other files; export the model with "
                     "its weights inside",
                     printable(path));
  TAC_ASSIGN(Firmware firmware, Firmware::of(module, path, *arena, arenaBytes));
  TAC_TRY(outputs.add(firmware.headerPath,
                      [&](raw_ostream &file) { firmware.writeHeader(file, image.size()); }));
  return outputs.add(path, [&](raw_ostream &file) { firmware.writeSource(file, image); });
}

std::optional<uint64_t> ModelWriter::measure() const {
  auto image = llvm::expectedToOptional(flatbuffer::exportModel(*session.module));
  return image ? std::optional(image->size()) : std::nullopt;
}

} // namespace tac
