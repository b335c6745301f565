// The rules for what runs each device's model. `tac-runtime run` follows them too.
#pragma once

#include "schedule/Schedule.h"

#include <functional>

namespace tac::schedule {

/// What the caller asks for in place of the schedule's back ends.
struct BackendChoices {
  /// By device: "gpu", "npu", or a set of kernels for the CPU.
  Schedule::Map<std::string> backends;
  /// For every device, or 0 to follow the schedule.
  int64_t threads = 0;
  /// Whether the CPU may stand in for an accelerator or a delegate that is missing.
  bool allowsCpu = false;
};

/// Loads a device's model. It throws `Error` if that back end cannot run it.
using Loader = std::function<void(const std::string &device, const Runtime &)>;

/// Loads each device's model, and returns the back ends that took them. Throws `Error`.
Schedule::Map<Runtime> loadBackends(const Schedule &schedule, const BackendChoices &choices,
                                    const Loader &load);

/// A name for reports, such as "gpu" or "xnnpack, 2 threads".
std::string describe(const Runtime &runtime);

} // namespace tac::schedule
