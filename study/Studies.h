// Many plans in one process. docs/reference/studies.md describes each study.
#pragma once

#include "report/Study.h"
#include "solver/Solver.h"

namespace tac::study {

struct Options {
  /// Files, or folders of them.
  std::vector<std::string> models;
  /// Only a comparison takes several.
  std::vector<std::string> configs;
  /// Each is `NAME=1x224x224x3`, and applies to every model.
  std::vector<std::string> inputShapes;
  bool rewrites = true;
  bool simplifies = true;
  /// 0 is one for each core.
  unsigned jobs = 0;
  /// If set, it is called after each step, by one thread at a time.
  std::function<void(size_t done, size_t total)> onProgress;
};

/// It may be empty, and the caller deletes it.
llvm::Expected<report::Study> compare(const Options &options,
                                      llvm::ArrayRef<solver::Strategy> strategies);

/// `path` leads to a number in the config, as "devices.DSP.cost_model.launch_us" does.
llvm::Expected<report::Study> sweep(const Options &options, llvm::StringRef path,
                                    llvm::ArrayRef<double> values);

/// With an empty `device`, for all but the host. It also picks up to `picks` changes, each the best
/// after those before it.
llvm::Expected<report::Study> whatIf(const Options &options, llvm::StringRef device,
                                     unsigned picks);

llvm::Expected<report::Study> robustness(const Options &options, double percent, unsigned trials,
                                         uint64_t seed);

/// Of two files of `tac-opt --report=FILE.json`.
llvm::Expected<report::Study> diff(llvm::StringRef before, llvm::StringRef after);

} // namespace tac::study
