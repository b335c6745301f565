#pragma once

#include "driver/ExternalWeights.h"
#include "driver/Session.h"
#include "flatbuffer/Export.h"
#include "targets/Arena.h"

namespace tac {

/// Stages the module of a session as model files, with any external weights beside them.
class ModelWriter {
public:
  /// The session must have read its module from `sourcePath`. The path "-" is written to `out`.
  ModelWriter(Session &session, llvm::StringRef sourcePath, OutputFiles &outputs,
              llvm::raw_ostream &out);

  /// Records why the module may not compute the same results as the source. Once a non-empty reason
  /// is recorded, no output may overwrite the source.
  void noteChange(std::string reason);

  /// Gives what C++ source needs: the runtime, which must outlive this, and the size of its arena.
  void setArena(const Arena &runtime, int64_t bytes) {
    std::tie(arena, arenaBytes) = std::pair(&runtime, bytes);
  }

  /// The extension picks the format. For .tflite, the module must be in normal form.
  /// `meanwhile` may be called while another thread writes the bytes of a large file. It must not
  /// change the module.
  llvm::Error write(llvm::StringRef path, llvm::function_ref<void()> meanwhile = {});
  /// The size of the .tflite file that was written last, if any.
  std::optional<uint64_t> writtenBytes() const { return lastBytes; }
  /// Returns the size that the module would have as a .tflite file, if one can hold it.
  std::optional<uint64_t> measure() const;
  llvm::Error copyWeightsInto(llvm::StringRef folder) {
    return externalWeights.copyInto(folder, *session.module);
  }

private:
  llvm::Error addFile(llvm::StringRef path, OutputFiles::Writer write);
  llvm::Error addFirmware(llvm::StringRef path, const flatbuffer::FileImage &image);

  Session &session;
  OutputFiles &outputs;
  llvm::raw_ostream &out;
  ExternalWeights externalWeights;
  const Arena *arena = nullptr;
  int64_t arenaBytes = 0;
  std::string change;
  std::optional<uint64_t> lastBytes;
};

} // namespace tac
