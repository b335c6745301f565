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
/// A built-in or a file, of the kind that it is valid as.
llvm::Expected<OpenConfig> openAnyConfig(llvm::StringRef nameOrPath, mlir::MLIRContext &context);

/// The built-in systems, targets and cost models, each with the start of its description.
void listConfigs(llvm::raw_ostream &out);

/// The path of each file that a system's config reads or refers to, one on each line.
llvm::Error listConfigFiles(llvm::StringRef nameOrPath, llvm::raw_ostream &out);

/// A system, target or cost model with everything that it refers to in place. The text is a config
/// that means the same.
llvm::Expected<std::string> printConfig(llvm::StringRef nameOrPath);

} // namespace tac
