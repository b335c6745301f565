// C++ wrappers of tac_runtime.h, which describes each call. They need C++17 and throw nothing.
#pragma once

#include "tac_runtime.h"

#include <memory>
#include <vector>

namespace tac::run {

/// The outcome of a call. It converts to true if the call failed.
class [[nodiscard]] Error {
public:
  explicit Error(TacError *error) : error(error, tacFreeError) {}

  explicit operator bool() const { return error != nullptr; }
  const char *message() const { return tacErrorMessage(error.get()); }

private:
  std::unique_ptr<TacError, void (*)(TacError *)> error;
};

/// A handle that is valid as long as its plan.
class Signature {
public:
  std::vector<const char *> inputNames() const { return names(tacInputName); }
  std::vector<const char *> outputNames() const { return names(tacOutputName); }

  Error describeInput(const char *name, TacTensor &tensor) const {
    return Error(tacDescribeInput(handle, name, &tensor));
  }
  Error setInput(const char *name, const TacTensor &tensor) {
    return Error(tacSetInput(handle, name, &tensor));
  }
  Error mapInput(const char *name, TacTensor &tensor) {
    return Error(tacMapInput(handle, name, &tensor));
  }
  Error getOutput(const char *name, TacTensor &tensor) const {
    return Error(tacGetOutput(handle, name, &tensor));
  }

  Error run() { return Error(tacRun(handle)); }
  Error submit() { return Error(tacSubmit(handle)); }
  Error receive() { return Error(tacReceive(handle)); }

  Error getStatus(TacStatus &status) const { return Error(tacGetStatus(handle, &status)); }
  Error getStep(size_t index, TacStep &step) const {
    return Error(tacGetStep(handle, index, &step));
  }

private:
  friend class Plan;

  std::vector<const char *> names(const char *(*nameAt)(const TacSignature *, size_t)) const {
    std::vector<const char *> all;
    while (const char *name = nameAt(handle, all.size()))
      all.push_back(name);
    return all;
  }

  TacSignature *handle = nullptr;
};

class Plan {
public:
  Error openFolder(const char *folder, const TacOptions &options) {
    TacPlan *opened = nullptr;
    Error error(tacOpenFolder(folder, &options, &opened));
    handle.reset(opened);
    return error;
  }
  Error openMemory(const std::vector<TacFile> &files, const TacOptions &options) {
    TacPlan *opened = nullptr;
    Error error(tacOpenMemory(files.data(), files.size(), &options, &opened));
    handle.reset(opened);
    return error;
  }

  size_t signatureCount() const { return tacSignatureCount(handle.get()); }
  const char *signatureName(size_t index) const { return tacSignatureName(handle.get(), index); }
  Error findSignature(const char *name, Signature &signature) {
    return Error(tacFindSignature(handle.get(), name, &signature.handle));
  }
  Error resetState() { return Error(tacResetState(handle.get())); }

private:
  std::unique_ptr<TacPlan, void (*)(TacPlan *)> handle{nullptr, tacClose};
};

} // namespace tac::run
