#include "schedule/Backends.h"

#include "schedule/Error.h"

#include <algorithm>

namespace tac::schedule {

static Runtime backendNamed(const std::string &name) {
  std::vector<std::string_view> names = {"gpu", "npu"};
  if (std::ranges::find(names, name) != names.end())
    return {.accelerator = name};
  if (std::ranges::find(kKernelSets, name) != kKernelSets.end())
    return {.kernels = name};
  names.insert(names.end(), kKernelSets.begin(), kKernelSets.end());
  throw Error("there is no back end " + quote(name) + hint(name, names));
}

static void checkChoices(const Schedule &schedule, const BackendChoices &choices) {
  if (choices.threads < 0 || choices.threads > kMaxThreads)
    throw Error("the number of threads must be from 1 to " + std::to_string(kMaxThreads));
  std::vector<std::string_view> devices;
  for (const auto &[device, file] : schedule.files)
    devices.emplace_back(device);
  for (const auto &[device, backend] : choices.backends) {
    if (!lookUp(schedule.files, device) && !lookUp(schedule.runtimes, device))
      throw Error("the schedule has no model for device " + quote(device) + hint(device, devices));
    if (lookUp(choices.backends, device) != &backend)
      throw Error("device " + quote(device) + " is given two back ends; keep one");
  }
}

static Runtime loadOne(const std::string &device, Runtime wanted, const BackendChoices &choices,
                       const Loader &load) {
  wanted.threads = choices.threads != 0 ? choices.threads : wanted.threads;
  try {
    if (!wanted.delegate.empty())
      throw Error(printable(device) + " was profiled with the delegate " +
                  printable(wanted.delegate) +
                  ", which only tac-runtime run --device=" + printable(device) + "=PATH loads");
    load(device, wanted);
    return wanted;
  } catch (const Error &error) {
    if (wanted.isOnCpu() && wanted.delegate.empty())
      throw;
    if (!choices.allowsCpu)
      throw Error(std::string(error.what()) + "; or allow the CPU instead, as --allow-cpu does");
  }
  Runtime cpu{.threads = wanted.threads};
  load(device, cpu);
  return cpu;
}

Schedule::Map<Runtime> loadBackends(const Schedule &schedule, const BackendChoices &choices,
                                    const Loader &load) {
  checkChoices(schedule, choices);
  Schedule::Map<Runtime> loaded;
  for (const auto &[device, file] : schedule.files) {
    Runtime wanted;
    if (const std::string *name = lookUp(choices.backends, device))
      wanted = backendNamed(*name);
    else if (const Runtime *scheduled = lookUp(schedule.runtimes, device))
      wanted = *scheduled;
    loaded.emplace_back(device, loadOne(device, wanted, choices, load));
  }
  return loaded;
}

std::string describe(const Runtime &runtime) {
  if (!runtime.isOnCpu())
    return runtime.accelerator;
  return runtime.kernels +
         (runtime.threads == 1 ? "" : ", " + std::to_string(runtime.threads) + " threads");
}

} // namespace tac::schedule
