// Configs as text for a user: --list-configs and --print-config.
#pragma once

#include "targets/ConfigFiles.h"

#include "llvm/Support/Error.h"

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace tac {

struct OpenConfig {
  ConfigKind kind;
  Json json;
};
/// Opens a built-in config or a file. A file's kind is the first one that it validates as.
llvm::Expected<OpenConfig> openAnyConfig(llvm::StringRef nameOrPath, mlir::MLIRContext &context);

/// Prints the built-in systems, targets and cost models, with the first sentence that describes
/// each.
void listConfigs(llvm::raw_ostream &out);

/// Prints the path of each file that a system config reads or refers to, one per line.
llvm::Error listConfigFiles(llvm::StringRef nameOrPath, llvm::raw_ostream &out);

/// Returns an equivalent config with all its references inlined.
llvm::Expected<std::string> printConfig(llvm::StringRef nameOrPath);

} // namespace tac
