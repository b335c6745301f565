// schedule.json: how to run a model's partitions, one signature after another.
#pragma once

#include "schedule/Runtime.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

#include <optional>
#include <vector>

namespace tac {

inline constexpr llvm::StringLiteral kScheduleFile = "schedule.json";

/// All names are valid UTF-8.
struct Schedule {
  struct Step {
    std::string device, signature;
    std::vector<std::string> inputs, outputs;
    double predictedUs = 0;
  };
  struct Entry {
    size_t subgraph = 0;
    std::optional<std::string> signature;
    /// The wires (named tensors passed between steps) of the source subgraph's inputs and outputs,
    /// in order.
    std::vector<std::string> inputs, outputs;
    /// The wire of each name in the source's signature.
    std::vector<std::pair<std::string, std::string>> signatureInputs, signatureOutputs;
    std::vector<Step> steps;
    /// The predicted time, including transfers between steps.
    double predictedUs = 0;
  };

  /// Each device that has a step, with its file.
  std::vector<std::pair<std::string, std::string>> files;
  /// The size of each file, which distinguishes our files from others that reuse their names.
  std::vector<std::pair<std::string, uint64_t>> fileBytes;
  std::vector<std::pair<std::string, Runtime>> runtimes;
  std::vector<Entry> entries;

  /// Assigns the device a unique file name made of safe characters.
  void addFile(llvm::StringRef device);
  void writeJson(llvm::raw_ostream &out) const;
};

/// Returns the files that an earlier run wrote to the folder: the models, and then the schedule.
std::vector<std::string> scheduledFiles(llvm::StringRef folder);

} // namespace tac
