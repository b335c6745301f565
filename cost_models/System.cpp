#include "cost_models/System.h"

#include "support/Error.h"
#include "support/Text.h"
#include "targets/ConfigLayers.h"

using namespace mlir;

namespace tac {

static constexpr size_t kMaxDevices = 64;

static const Link *findLink(ArrayRef<Link> links, int a, int b) {
  const Link *found = llvm::find_if(
      links, [&](const Link &link) { return std::minmax(link.a, link.b) == std::minmax(a, b); });
  return found == links.end() ? nullptr : found;
}

static Runtime readRuntime(const Json &json, const Target &target) {
  SmallVector<StringRef> kernelSets(kKernelSets.begin(), kKernelSets.end());
  json.expectKeys({"accelerator", "kernels", "threads", "delegate"});
  // A profile on some kernels or a delegate says how the device runs, whatever its target's rules.
  Runtime runtime{json["kernels"] || json["delegate"] ? "cpu" : target.accelerator};
  if (Json value = json["accelerator"])
    runtime.accelerator = readAccelerator(value);
  if (Json value = json["kernels"])
    runtime.kernels = kernelSets[value.oneOf(kernelSets, "kernel set")];
  if (Json value = json["threads"])
    runtime.threads = value.integer(1, kMaxThreads);
  if (Json value = json["delegate"])
    runtime.delegate = value.string();
  return runtime;
}

static Device readDevice(const Json &json, MLIRContext &context) {
  json.expectKeys({"name", "target", "cost_model", "max_partitions", "min_partition_ops",
                   "max_weight_bytes", "composite", "runtime", "compiler"});
  Device device;
  device.name = json["name"].string();
  if (device.name.empty() || printable(device.name) != device.name)
    json["name"].fail("must not be empty or hold control characters");
  readConfig(ConfigKind::Target, json["target"],
             [&](const Json &part) { device.target = Target::read(part, context); });
  readConfig(ConfigKind::CostModel, json["cost_model"],
             [&](const Json &part) { device.costs = CostModel::read(part, context); });
  if (Json value = json["max_partitions"])
    device.maxPartitions = static_cast<int>(value.integer(0, INT32_MAX - 1));
  if (Json value = json["min_partition_ops"])
    device.minPartitionOps = static_cast<int>(value.integer(1, INT32_MAX));
  if (Json value = json["max_weight_bytes"])
    device.maxWeightBytes = value.integer(0);
  if (Json value = json["composite"]) {
    device.compositeName = value.string();
    if (value.string().empty())
      value.fail("must not be empty");
  }
  if (Json value = json["runtime"])
    device.runtime = readRuntime(value, device.target);
  else if (Runtime runtime{device.target.accelerator}; !runtime.isOnCpu())
    device.runtime = runtime;
  device.compiler = decltype(device.compiler)::read(json["compiler"]);
  return device;
}

static void readLinks(const Json &json, System &system) {
  SmallVector<StringRef> names = system.deviceNames();
  for (const Json &entry : json.elements()) {
    entry.expectKeys({"between", "latency_us", "gb_per_s"});
    std::vector<Json> ends = entry["between"].elements();
    if (ends.size() != 2)
      return entry["between"].fail("must list two devices");
    Link link{static_cast<int>(ends[0].oneOf(names, "device")),
              static_cast<int>(ends[1].oneOf(names, "device"))};
    if (link.a == link.b || findLink(system.links, link.a, link.b))
      entry["between"].fail("must list two different devices that have no other link");
    if (Json value = entry["latency_us"])
      link.latencyUs = value.nonNegative();
    if (Json value = entry["gb_per_s"])
      link.gbPerSecond = value.positive();
    system.links.push_back(link);
  }
  for (int device = 0; device < system.deviceCount(); ++device)
    if (device != system.host && !findLink(system.links, device, system.host))
      json.fail(llvm::formatv("there is no link between {0} and the host {1}; add one",
                              quote(names[device]), quote(names[system.host])));
}

static System readSystem(const Json &json, MLIRContext &context) {
  expectConfigKeys(json, {"host", "devices", "links", "constraints", "inputs", "outputs",
                          "trip_count", "conversion_us_per_element", "free_inputs_and_outputs",
                          "plugins", "passes", "concurrent", "wake_us"});
  System system;
  system.name = json.origin().str();
  std::vector<Json> devices = json["devices"].elements();
  if (devices.empty() || devices.size() > kMaxDevices) {
    json["devices"].fail("must list from 1 to " + Twine(kMaxDevices) + " devices");
    return system;
  }
  for (const Json &entry : devices) {
    Device device = readDevice(entry, context);
    if (llvm::is_contained(system.deviceNames(), device.name))
      entry["name"].fail("another device is called " + quote(device.name) + "; rename one");
    system.devices.push_back(std::move(device));
  }

  SmallVector<StringRef> names = system.deviceNames();
  system.host = static_cast<int>(json["host"].oneOf(names, "device"));
  readLinks(json["links"], system);
  for (const Json &entry : json["constraints"].elements())
    system.constraints.push_back(Constraint::read(entry, names));
  for (const Json &entry : json["inputs"].elements())
    system.inputs.push_back(IoPlacement::read(entry, names));
  for (const Json &entry : json["outputs"].elements())
    system.outputs.push_back(IoPlacement::read(entry, names));
  system.plugins = readFiles(json["plugins"]);
  for (const Json &entry : json["passes"].elements())
    system.passes.push_back(decltype(system.passes)::value_type::read(entry));
  if (Json value = json["concurrent"])
    system.isConcurrent = value.boolean();
  if (Json value = json["wake_us"])
    system.wakeUs = value.nonNegative();
  if (Json value = json["trip_count"])
    system.tripCount = value.integer(1);
  if (Json value = json["conversion_us_per_element"])
    system.conversionUsPerElement = value.nonNegative();
  if (Json value = json["free_inputs_and_outputs"])
    system.hasFreeInputsAndOutputs = value.boolean();
  return system;
}

llvm::Expected<System> System::read(const Json &json, MLIRContext &context) {
  System system;
  readConfig(ConfigKind::System, json,
             [&](const Json &layer) { system = readSystem(layer, context); });
  TAC_TRY(json.takeError());
  system.origins = json.origins();
  return system;
}

llvm::Expected<System> System::load(StringRef nameOrPath, MLIRContext &context) {
  TAC_ASSIGN(Json json, openConfig(ConfigKind::System, nameOrPath, ""));
  return read(json, context);
}

bool System::areLinked(int a, int b) const { return findLink(links, a, b) != nullptr; }

double System::moveMicroseconds(int from, int to, double bytes) const {
  if (from == to)
    return 0;
  const Link *link = findLink(links, from, to);
  if (!link)
    return moveMicroseconds(from, host, bytes) + moveMicroseconds(host, to, bytes);
  return link->latencyUs + (link->gbPerSecond == 0 ? 0 : bytes / (link->gbPerSecond * 1000));
}

SmallVector<StringRef> System::deviceNames() const {
  return llvm::map_to_vector(devices, [](const Device &device) { return StringRef(device.name); });
}

} // namespace tac
