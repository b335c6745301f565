// The files that hold a model's external buffers. LiteRT looks for each in the folder of the path
// by which it opens the model, so every output needs them beside it.
#pragma once

#include "driver/Diagnostics.h"
#include "support/OutputFiles.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Returns the relative paths of the module's external weight files.
std::vector<std::string> externalFilesOf(mlir::ModuleOp module);

class ExternalWeights {
public:
  /// Protects the weight files from being overwritten by any output. `sourcePath` is where the
  /// module was read from. The files may be missing for an MLIR source, which no runtime loads.
  ExternalWeights(mlir::ModuleOp module, llvm::StringRef sourcePath, bool isTflite,
                  OutputFiles &outputs, Diagnostics &diagnostics);

  /// Copies the files that the module still uses into the folder, unless they are already there.
  llvm::Error copyInto(llvm::StringRef folder, mlir::ModuleOp module);
  /// Copies them next to a model file. For a symlink, they go next to both the link and its target.
  llvm::Error copyBeside(llvm::StringRef modelPath, mlir::ModuleOp module);

private:
  /// Returns the file's path next to the source, or an empty string if it is not there.
  std::string locate(llvm::StringRef name) const;

  bool hasFiles;
  /// Whether a missing weight file is an error.
  bool needsFiles;
  llvm::SmallVector<std::string, 2> sourceFolders;
  OutputFiles &outputs;
  Diagnostics &diagnostics;
};

} // namespace tac
