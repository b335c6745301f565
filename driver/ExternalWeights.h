// The files that hold a model's external buffers. LiteRT looks for each in the folder of the path
// by which it opens the model, so every output needs them beside it.
#pragma once

#include "driver/Diagnostics.h"
#include "support/OutputFiles.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// The relative paths by which the module refers to them.
std::vector<std::string> externalFilesOf(mlir::ModuleOp module);

class ExternalWeights {
public:
  /// Keeps every output from replacing the files. `sourcePath` is where the module was read from.
  /// An MLIR file, which no runtime loads, may have been stored without them.
  ExternalWeights(mlir::ModuleOp module, llvm::StringRef sourcePath, bool isTflite,
                  OutputFiles &outputs, Diagnostics &diagnostics);

  /// Copies those that the module still refers to into a folder, unless they are there already.
  llvm::Error copyInto(llvm::StringRef folder, mlir::ModuleOp module);
  /// Likewise, for a model file. If that is a link, it loads by either path.
  llvm::Error copyBeside(llvm::StringRef modelPath, mlir::ModuleOp module);

private:
  /// Empty if the source has no such file beside it.
  std::string locate(llvm::StringRef name) const;

  bool hasFiles;
  /// Whether it is an error that a file is not there to be copied.
  bool needsFiles;
  llvm::SmallVector<std::string, 2> sourceFolders;
  OutputFiles &outputs;
  Diagnostics &diagnostics;
};

} // namespace tac
