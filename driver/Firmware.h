// Writes a model as C++ source for TFLite Micro.
#pragma once

#include "flatbuffer/Export.h"
#include "targets/Arena.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

class Firmware {
public:
  /// `path` is that of the source file. Fails if the runtime has no way to register one of the ops.
  static llvm::Expected<Firmware> of(mlir::ModuleOp module, llvm::StringRef path,
                                     const Arena &arena, int64_t arenaBytes);

  void writeHeader(llvm::raw_ostream &out, uint64_t modelBytes) const;
  void writeSource(llvm::raw_ostream &out, const flatbuffer::FileImage &model) const;

  std::string headerPath;

private:
  std::string space;
  int64_t arenaBytes = 0, alignment = 1;
  size_t resourceVariables = 0;
  /// The op resolver's methods, sorted.
  std::vector<std::string> registrations;
  /// An identifier for each input and each output.
  std::vector<std::string> inputs, outputs;
};

} // namespace tac
