// schedule.json: how to run a model's partitions. docs/reference/outputs.md describes the format.
#pragma once

#include "schedule/Runtime.h"

#include <optional>
#include <vector>

namespace tac {

inline constexpr std::string_view kScheduleFile = "schedule.json";
inline constexpr size_t kMaxScheduleBytes = size_t{1} << 28;

/// All names are valid UTF-8.
struct Schedule {
  /// A map that keeps the order of its keys.
  template <typename Value>
  using Map = std::vector<std::pair<std::string, Value>>;

  struct Step {
    std::string device, signature;
    std::vector<std::string> inputs, outputs;
    std::optional<double> predictedUs;
    /// When it is predicted to start, from the start of its frame.
    std::optional<double> startUs;
    /// The earlier steps that must finish before it starts, though it reads nothing of theirs.
    std::vector<size_t> after;
    /// Whether it may read or write state that outlives a frame.
    bool isStateful = true;
    /// Whether its outputs' shapes are known before it runs, once those of its inputs are.
    bool hasFixedSizes = false;
  };
  struct Entry {
    size_t subgraph = 0;
    std::optional<std::string> signature;
    /// The wires (named tensors passed between steps) of the source subgraph's inputs and outputs,
    /// in order.
    std::vector<std::string> inputs, outputs;
    /// The wire of each name in the source's signature.
    Map<std::string> signatureInputs, signatureOutputs;
    std::vector<Step> steps;
    /// The predicted time of one frame, including transfers between steps.
    std::optional<double> predictedUs;
    /// Set if the plan is for throughput: the predicted time from one frame to the next.
    std::optional<double> periodUs;
    /// Whether a step may start before those that it does not depend on have finished.
    bool isConcurrent = false;
  };

  /// Each device that has a step, with its file.
  Map<std::string> files;
  /// The size of each file, which distinguishes our files from others that reuse their names.
  Map<uint64_t> fileBytes;
  Map<Runtime> runtimes;
  std::vector<Entry> entries;
};

/// Returns the value of `key`, or null.
template <typename Value>
const Value *lookUp(const Schedule::Map<Value> &map, std::string_view key) {
  for (const auto &[own, value] : map)
    if (own == key)
      return &value;
  return nullptr;
}

std::string toJson(const Schedule &schedule);

// These throw `schedule::Error`, which names `origin` or the file.

/// Parses a schedule, and checks that each step's device and inputs exist.
Schedule parseSchedule(std::string_view bytes, const std::string &origin);
Schedule readSchedule(const std::string &folder);

} // namespace tac
