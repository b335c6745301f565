#pragma once

#include "schedule/Backends.h"

namespace tac::cli {

struct Arguments {
  enum class Job : uint8_t { Run, PrintHelp, PrintVersion, PrintSchedule, PrintBackends };

  Job job = Job::Run;
  std::string folder, litert, vendorLibraries;
  std::optional<std::string> signature;
  /// Each is `NAME=FILE`.
  std::vector<std::string> inputs;
  std::string output, json, trace;
  int64_t frames = 1, framesInFlight = 0;
  schedule::BackendChoices backends;
  bool gpuInF32 = false, isVerbose = false;
};

/// Throws `schedule::Error`.
Arguments parseArguments(int argc, char **argv);

std::string helpText();

} // namespace tac::cli
