// The one reader of schedule.json. The Python tools call it through `tac-run --print-schedule`.
#include "schedule/Schedule.h"

#include "schedule/Json.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

namespace tac {

using schedule::Error;
using schedule::Field;
using schedule::quote;

namespace {

constexpr size_t kMaxDevices = 256, kMaxItems = 1'000'000;
constexpr int64_t kMaxNumber = 1'000'000'000'000'000'000;

[[noreturn]] void failIn(const std::string &origin, const std::string &problem) {
  throw Error(schedule::printable(origin) + ": " + problem +
              "; write the folder with tac-opt --emit-devices");
}

void checkSize(uintmax_t bytes, const std::string &origin) {
  if (bytes > kMaxScheduleBytes)
    failIn(origin, "it is over the limit of " + std::to_string(kMaxScheduleBytes >> 20) + " MiB");
}

std::optional<double> microsecondsIn(const Field &object, std::string_view key) {
  std::optional<Field> field = object.find(key);
  return field ? std::optional(field->number(0, kMaxNumber)) : std::nullopt;
}

std::string readFileName(const Field &field) {
  const std::string &name = field.text();
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos ||
      schedule::printable(name) != name)
    field.fail(quote(name) + " is not the name of a file in the folder");
  return name;
}

Runtime readRuntime(const Field &field) {
  field.allowKeys({"accelerator", "kernels", "threads", "delegate"});
  Runtime runtime;
  if (auto own = field.find("accelerator"))
    runtime.accelerator = own->oneOf("accelerator", {kAccelerators.begin(), kAccelerators.end()});
  if (auto own = field.find("kernels"))
    runtime.kernels = own->oneOf("set of kernels", {kKernelSets.begin(), kKernelSets.end()});
  if (auto own = field.find("threads"))
    runtime.threads = own->integer(1, kMaxThreads);
  if (auto own = field.find("delegate"))
    runtime.delegate = own->text();
  return runtime;
}

class EntryReader {
public:
  explicit EntryReader(const std::vector<std::string_view> &devices) : devices(devices) {}

  Schedule::Entry read(const Field &field) {
    field.allowKeys({"subgraph", "signature", "inputs", "outputs", "signature_inputs",
                     "signature_outputs", "predicted_us", "period_us", "concurrent", "steps"});
    if (auto own = field.find("subgraph"))
      entry.subgraph = own->integer(0, INT32_MAX);
    if (auto own = field.find("signature"))
      entry.signature = own->text();
    entry.predictedUs = microsecondsIn(field, "predicted_us");
    entry.periodUs = microsecondsIn(field, "period_us");
    if (auto own = field.find("concurrent"))
      entry.isConcurrent = own->boolean();

    for (const Field &input : field["inputs"].items(kMaxItems))
      wires.insert(entry.inputs.emplace_back(input.text()));
    if (auto names = field.find("signature_inputs"))
      for (const auto &[name, wire] : names->members(kMaxItems))
        wires.insert(entry.signatureInputs.emplace_back(name, wire.text()).second);
    for (const Field &step : field["steps"].items(kMaxItems))
      entry.steps.push_back(readStep(step));
    for (const Field &output : field["outputs"].items(kMaxItems))
      entry.outputs.push_back(knownWire(output));
    if (auto names = field.find("signature_outputs"))
      for (const auto &[name, wire] : names->members(kMaxItems))
        entry.signatureOutputs.emplace_back(name, knownWire(wire));
    return std::move(entry);
  }

private:
  std::string knownWire(const Field &field) const {
    return wires.contains(field.text()) ? field.text()
                                        : field.oneOf("wire", {wires.begin(), wires.end()});
  }

  Schedule::Step readStep(const Field &field) {
    field.allowKeys({"device", "signature", "inputs", "outputs", "predicted_us", "start_us",
                     "after", "stateful", "fixed_sizes"});
    Schedule::Step step;
    step.device = field["device"].oneOf("device", devices);
    step.signature = field["signature"].text();
    step.predictedUs = microsecondsIn(field, "predicted_us");
    step.startUs = microsecondsIn(field, "start_us");
    for (const Field &input : field["inputs"].items(kMaxItems))
      if (!wires.contains(step.inputs.emplace_back(input.text())))
        field.fail("no input or earlier step gives it " + quote(input.text()));
    for (const Field &output : field["outputs"].items(kMaxItems))
      if (!wires.insert(step.outputs.emplace_back(output.text())).second)
        output.fail("an input or an earlier output is called " + quote(output.text()) + " too");
    if (auto after = field.find("after"))
      for (const Field &earlier : after->items(kMaxItems))
        if (step.after.emplace_back(earlier.integer(0, kMaxItems)) >= entry.steps.size())
          earlier.fail("it must be the index of an earlier step");
    if (auto own = field.find("stateful"))
      step.isStateful = own->boolean();
    if (auto own = field.find("fixed_sizes"))
      step.hasFixedSizes = own->boolean();
    return step;
  }

  const std::vector<std::string_view> &devices;
  Schedule::Entry entry;
  std::set<std::string> wires;
};

Schedule readRoot(const Field &root) {
  if (root["version"].number(0, kMaxNumber) != 1)
    root["version"].fail("only version 1 is known");
  root.allowKeys({"version", "files", "file_bytes", "runtimes", "entries"});
  Schedule result;
  for (const auto &[device, file] : root["files"].members(kMaxDevices))
    result.files.emplace_back(device, readFileName(file));
  if (auto sizes = root.find("file_bytes"))
    for (const auto &[file, size] : sizes->members(kMaxDevices))
      result.fileBytes.emplace_back(file, size.integer(0, kMaxNumber));
  if (auto runtimes = root.find("runtimes"))
    for (const auto &[device, runtime] : runtimes->members(kMaxDevices))
      result.runtimes.emplace_back(device, readRuntime(runtime));

  std::vector<std::string_view> devices;
  for (const auto &[device, file] : result.files)
    devices.emplace_back(device);
  std::set<std::optional<std::string>> signatures;
  for (const Field &entry : root["entries"].items(kMaxItems))
    if (!signatures.insert(result.entries.emplace_back(EntryReader(devices).read(entry)).signature)
             .second)
      entry.fail("an earlier entry has its signature too");
  if (result.entries.empty())
    root["entries"].fail("it is empty");
  return result;
}

} // namespace

Schedule parseSchedule(std::string_view bytes, const std::string &origin) {
  checkSize(bytes.size(), origin);
  try {
    schedule::JsonValue root = schedule::parseJson(bytes);
    return readRoot(Field(root));
  } catch (const Error &error) {
    failIn(origin, error.what());
  }
}

Schedule readSchedule(const std::string &folder) {
  std::string path = std::filesystem::path(folder) / kScheduleFile;
  std::error_code error;
  // This fails for a pipe or a device, which may never end.
  uintmax_t size = std::filesystem::file_size(path, error);
  if (error)
    failIn(path,
           "cannot read it: " +
               (error == std::errc::not_supported ? "it is not a regular file" : error.message()));
  checkSize(size, path);
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
    failIn(path, "cannot read it: " + std::generic_category().message(errno));
  return parseSchedule(bytes, path);
}

} // namespace tac
