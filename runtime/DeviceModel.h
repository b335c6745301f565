#pragma once

#include "runtime/Tensors.h"
#include "schedule/Runtime.h"

#include <map>
#include <span>

namespace tac::runtime {

inline Hardware hardwareOf(const Runtime &backend) {
  return backend.isOnCpu() ? kCpu : backend.accelerator == "gpu" ? kGpu : kNpu;
}

/// An input or an output of a signature in a device's model.
struct Port {
  std::string name, tensorName;
  /// As the model declares it, with -1 for a size that may change.
  TacTensor type{};
  bool hasRank = true;
  /// For an output: the builtin code of the op that writes it, or -1.
  int writer = -1;

  /// Whether it is sure not to be a constant, even one that a kernel works out as it is prepared.
  /// tac-opt copies a result that may grow with one of these: transpose, maximum or logical_or.
  bool isComputed() const { return writer == 39 || writer == 55 || writer == 84; }
  bool isOfCustomOp() const { return writer == 32; }
};

/// One device's model, compiled for one back end.
class DeviceModel {
public:
  /// Loads the model from `bytes`, or from `path` if there are none.
  DeviceModel(const LiteRt &litert, const std::string &path, std::span<const char> bytes,
              bool gpuInF32);

  /// Compiles it for this back end alone. Compiling again is the only way to reset its state.
  void compile(const Runtime &wanted);

  /// Returns the index of a signature.
  size_t findSignature(const std::string &key) const;
  std::vector<Port> inputsOf(size_t signature) const;
  std::vector<Port> outputsOf(size_t signature) const;

  Handle compiled() const { return compiledModel.get(); }

  const LiteRt &litert;
  /// The file's name, for messages.
  const std::string label;
  Runtime backend;

private:
  Port portOf(const char *name, Handle tensor) const;
  std::vector<Port> portsOf(size_t signature, bool isInput) const;
  Owned optionsFor(const Runtime &wanted) const;

  bool gpuInF32;
  Owned model{nullptr, nullptr};
  Owned compiledModel{nullptr, nullptr};
  std::map<std::string, size_t, std::less<>> signatures;
};

} // namespace tac::runtime
