#include "runtime/DeviceModel.h"

#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace tac::runtime {

static void requireFile(const std::string &path, const std::string &label) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error))
    throw Error(label +
                ": cannot read it: " + (error ? error.message() : "it is not a regular file") +
                "; keep it beside schedule.json");
}

DeviceModel::DeviceModel(const LiteRt &litert, const std::string &path, std::span<const char> bytes,
                         bool gpuInF32)
    : litert(litert), label(printable(path)), gpuInF32(gpuInF32) {
  Handle handle = nullptr;
  if (!bytes.data())
    requireFile(path, label);
  Status status =
      bytes.data()
          ? litert.CreateModelFromBuffer(litert.environment(), bytes.data(), bytes.size(), &handle)
          : litert.CreateModelFromFile(litert.environment(), path.c_str(), &handle);
  constexpr Status kUnsupported = 5;
  if (status == kUnsupported)
    throw Error(label + ": it has variable tensors or another feature that LiteRT's C interface "
                        "lacks; run it on the interpreter, as tac-runtime run does");
  check(status, label, "read it as a model");
  model = Owned(handle, litert.DestroyModel);

  size_t count = 0;
  check(litert.GetNumModelSignatures(model.get(), &count), label, "list its signatures");
  for (size_t index = 0; index < count; ++index) {
    const char *key = nullptr;
    check(litert.GetModelSignature(model.get(), index, &handle), label, "list its signatures");
    check(litert.GetSignatureKey(handle, &key), label, "list its signatures");
    signatures.emplace(key, index);
  }
}

Owned DeviceModel::optionsFor(const Runtime &wanted) const {
  Handle handle = nullptr;
  check(litert.CreateOptions(&handle), label, "create options");
  Owned options(handle, litert.DestroyOptions);
  // An accelerator's own options are TOML text.
  auto addText = [&](const char *identifier, const std::string &text) {
    check(litert.CreateOpaqueOptions(identifier, strdup(text.c_str()), std::free, &handle), label,
          "create options");
    check(litert.AddOpaqueOptions(options.get(), handle), label, "create options");
  };
  // With one accelerator only, LiteRT fails instead of moving ops to the CPU in silence.
  Hardware hardware = hardwareOf(wanted);
  check(litert.SetOptionsHardwareAccelerators(options.get(), hardware), label, "create options");
  if (hardware == kCpu) {
    std::string mode = wanted.kernels == "xnnpack"     ? "delegate"
                       : wanted.kernels == "optimized" ? "builtin"
                                                       : "reference";
    addText("cpu_options", "kernel_mode = \"" + mode +
                               "\"\nnum_threads = " + std::to_string(wanted.threads) + "\n");
  }
  if (hardware == kGpu && gpuInF32)
    addText("gpu_options", "precision = 2\n");
  return options;
}

void DeviceModel::compile(const Runtime &wanted) {
  Handle handle = nullptr;
  Owned options = optionsFor(wanted);
  Status status =
      litert.CreateCompiledModel(litert.environment(), model.get(), options.get(), &handle);
  if (status != 0 && !wanted.isOnCpu())
    throw Error(label + ": LiteRT's " + wanted.accelerator +
                " accelerator is missing, or refuses the model; install it with its driver");
  check(status, label, "compile it for the CPU");
  compiledModel = Owned(handle, litert.DestroyCompiledModel);
  backend = wanted;
}

size_t DeviceModel::findSignature(const std::string &key) const {
  auto found = signatures.find(key);
  if (found == signatures.end())
    throw Error(label + ": there is no signature " + quote(key) +
                ", which schedule.json names; write the folder again with tac-opt --emit-devices");
  return found->second;
}

Port DeviceModel::portOf(const char *name, Handle tensor) const {
  const char *tensorName = "";
  check(litert.GetTensorName(tensor, &tensorName), label, "describe a tensor");
  Port port{name, tensorName};
  RankedType type;
  port.hasRank = litert.GetRankedTensorType(tensor, &type) == 0;
  if (!port.hasRank)
    check(litert.GetUnrankedTensorType(tensor, &type.element), label, "describe a tensor");
  if (!nameOfType(type.element))
    throw Error(label + ": tensor " + quote(name) +
                " has a type that LiteRT's buffers cannot hold");
  port.type.type = static_cast<TacType>(type.element);
  setShape(port.type, type.layout);
  if (Quantization affine; litert.GetPerTensorQuantization(tensor, &affine) == 0) {
    port.type.scale = affine.scale;
    port.type.zeroPoint = static_cast<int32_t>(affine.zeroPoint);
  }
  DefiningOp writer;
  if (bool hasWriter = false;
      litert.GetTensorDefiningOp(tensor, &hasWriter, &writer) == 0 && hasWriter)
    check(litert.GetOpCode(writer.op, &port.writer), label, "describe a tensor");
  return port;
}

std::vector<Port> DeviceModel::portsOf(size_t signature, bool isInput) const {
  auto countOf = isInput ? litert.GetNumSignatureInputs : litert.GetNumSignatureOutputs;
  auto nameOf = isInput ? litert.GetSignatureInputName : litert.GetSignatureOutputName;
  auto tensorOf =
      isInput ? litert.GetSignatureInputTensorByIndex : litert.GetSignatureOutputTensorByIndex;
  Handle handle = nullptr;
  size_t count = 0;
  check(litert.GetModelSignature(model.get(), signature, &handle), label, "describe a signature");
  check(countOf(handle, &count), label, "describe a signature");
  std::vector<Port> ports;
  for (size_t index = 0; index < count; ++index) {
    const char *name = nullptr;
    Handle tensor = nullptr;
    check(nameOf(handle, index, &name), label, "describe a signature");
    check(tensorOf(handle, index, &tensor), label, "describe a signature");
    ports.push_back(portOf(name, tensor));
  }
  return ports;
}

std::vector<Port> DeviceModel::inputsOf(size_t signature) const { return portsOf(signature, true); }

std::vector<Port> DeviceModel::outputsOf(size_t signature) const {
  return portsOf(signature, false);
}

} // namespace tac::runtime
