#include "runtime/Plan.h"

#include "schedule/Backends.h"

#include <filesystem>
#include <set>

using namespace tac;
using namespace tac::runtime;

static schedule::BackendChoices choicesOf(const TacOptions &options) {
  schedule::BackendChoices choices{{}, options.threads, options.allowCpu};
  for (size_t index = 0; index < options.backendCount; ++index) {
    if (!options.backends || !options.backends[index].device || !options.backends[index].backend)
      throw Error("each of the options' back ends needs a device and a name");
    choices.backends.emplace_back(options.backends[index].device, options.backends[index].backend);
  }
  return choices;
}

/// Only the accelerators that are wanted are loaded, since the GPU's takes time and memory.
static LiteRt loadLiteRt(const Schedule &read, const TacOptions &options) {
  if (!options.litert)
    throw Error("the options name no LiteRT library; give the path of libLiteRt.so");
  if (options.framesInFlight < 0 || options.framesInFlight > kMaxFramesInFlight)
    throw Error("the number of frames in flight must be from 1 to " +
                std::to_string(kMaxFramesInFlight));
  int hardware = kCpu;
  schedule::loadBackends(read, choicesOf(options), [&](const std::string &, const Runtime &wanted) {
    hardware |= hardwareOf(wanted);
  });
  return {options.litert, options.vendorLibraries, hardware};
}

TacSignature::TacSignature(TacPlan &plan, const Schedule::Entry &entry, int framesInFlight)
    : Runner(entry, plan.devices, framesInFlight), plan(plan), name(entry.signature.value_or("")) {}

TacPlan::TacPlan(Schedule read, const std::string &folder, const Files &files,
                 const TacOptions &options)
    : schedule(std::move(read)), litert(loadLiteRt(schedule, options)) {
  for (const auto &[device, file] : schedule.files)
    devices.try_emplace(device, litert, std::filesystem::path(folder) / file, files(file),
                        options.gpuInF32);
  auto compile = [&](const std::string &device, const Runtime &wanted) {
    devices.at(device).compile(wanted);
  };
  for (const auto &[device, backend] :
       schedule::loadBackends(schedule, choicesOf(options), compile))
    backendNames[device] = schedule::describe(backend);
  for (const Schedule::Entry &entry : schedule.entries)
    signatures.emplace_back(*this, entry, options.framesInFlight);
}

TacSignature &TacPlan::findSignature(const char *name) {
  std::vector<std::string_view> names;
  for (TacSignature &signature : signatures) {
    if (!name || signature.name == name)
      return signature;
    names.emplace_back(signature.name);
  }
  std::string_view wanted = name ? name : "";
  throw Error("there is no signature " + quote(wanted) + schedule::hint(wanted, names));
}

void TacPlan::requireIdle(const TacSignature *except) const {
  for (const TacSignature &signature : signatures)
    if (&signature != except && signature.framesInFlight() != 0)
      throw Error("frames of signature " + quote(signature.name) +
                  " are in flight; receive them first");
}

void TacPlan::resetState() {
  requireIdle();
  std::set<DeviceModel *> stateful;
  for (const TacSignature &signature : signatures)
    for (const Step &step : signature.program.steps)
      if (step.scheduled->isStateful)
        stateful.insert(step.model);
  if (stateful.empty())
    return;
  for (TacSignature &signature : signatures)
    signature.unbind();
  for (DeviceModel *model : stateful)
    model->compile(model->backend);
}
