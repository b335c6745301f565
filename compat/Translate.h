// The pipeline of Google's TAC. `tac-translate` only fills in these options.
#pragma once

#include "llvm/Support/Error.h"

#include <vector>

namespace tac {

struct TranslateOptions {
  /// "-" means standard input for `input`, and the stream `out` for `output`.
  std::string input = "-", output = "-";
  /// Empty for the legacy config.
  std::string config;
  /// In order of preference. The host is always available.
  std::vector<std::string> devices;
  bool outputsMlir = false;
  /// If false, MLIR output keeps the calls and every version of each function.
  bool inlinesSubgraphs = true;
  /// Also writes `output` with the extension .rtmeta.
  bool exportsRuntimeMetadata = false;
};

/// Warnings go to `log`. On failure no file has been touched.
llvm::Error translate(const TranslateOptions &options, llvm::raw_ostream &out,
                      llvm::raw_ostream &log);

} // namespace tac
