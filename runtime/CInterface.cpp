// The C interface. No exception passes through it.
#include "runtime/Plan.h"

#include <algorithm>

using namespace tac;
using namespace tac::runtime;

struct TacError {
  const char *message;
  /// Holds the text of `message`.
  std::exception_ptr cause;
};

namespace {

/// It needs no memory, and is never freed.
TacError outOfMemory{"out of memory", nullptr};

template <typename Action>
TacError *guarded(const Action &action) noexcept {
  const char *message = "LiteRT has failed, and gives no reason";
  std::exception_ptr cause;
  try {
    action();
    return nullptr;
  } catch (const std::bad_alloc &) {
    return &outOfMemory;
  } catch (const std::exception &error) {
    message = error.what();
    cause = std::current_exception();
  } catch (...) {
    cause = std::current_exception();
  }
  auto *error = new (std::nothrow) TacError{message, cause};
  return error ? error : &outOfMemory;
}

template <typename Value>
Value &required(Value *pointer, const char *name) {
  if (!pointer)
    throw Error(std::string("the argument '") + name + "' is null");
  return *pointer;
}

std::string_view nameIn(const char *name) { return &required(name, "name"); }

std::span<const char> findFile(std::span<const TacFile> files, std::string_view name) {
  for (const TacFile &file : files)
    if (file.name && file.name == name && file.data)
      return {static_cast<const char *>(file.data), file.bytes};
  throw Error(printable(name) + ": it is not among the files in memory; add it");
}

const char *nameAt(const std::vector<Endpoint> &endpoints, size_t index) {
  return index < endpoints.size() ? endpoints[index].name.c_str() : nullptr;
}

double microsecondsOf(Frame::Clock::time_point time) {
  return std::chrono::duration<double, std::micro>(time.time_since_epoch()).count();
}

} // namespace

const char *tacErrorMessage(const TacError *error) { return error ? error->message : ""; }

void tacFreeError(TacError *error) {
  if (error != &outOfMemory)
    delete error;
}

TacError *tacOpenFolder(const char *folder, const TacOptions *options, TacPlan **plan) {
  return guarded([&] {
    required(plan, "plan") = nullptr;
    auto onDisk = [](const std::string &) { return std::span<const char>(); };
    Schedule schedule = readSchedule(&required(folder, "folder"));
    *plan = new TacPlan(std::move(schedule), folder, onDisk, required(options, "options"));
  });
}

TacError *tacOpenMemory(const TacFile *files, size_t count, const TacOptions *options,
                        TacPlan **plan) {
  return guarded([&] {
    required(plan, "plan") = nullptr;
    std::span all(files, files ? count : 0);
    auto inMemory = [&](const std::string &name) {
      std::span<const char> bytes = findFile(all, name);
      if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(int32_t) != 0)
        throw Error(printable(name) + ": its address is not a multiple of 4; align it");
      return bytes;
    };
    std::span<const char> text = findFile(all, kScheduleFile);
    *plan = new TacPlan(parseSchedule({text.data(), text.size()}, std::string(kScheduleFile)), "",
                        inMemory, required(options, "options"));
  });
}

void tacClose(TacPlan *plan) { delete plan; }

TacError *tacResetState(TacPlan *plan) {
  return guarded([&] { required(plan, "plan").resetState(); });
}

size_t tacSignatureCount(const TacPlan *plan) { return plan ? plan->signatures.size() : 0; }

const char *tacSignatureName(const TacPlan *plan, size_t index) {
  return index < tacSignatureCount(plan) ? plan->signatures[index].name.c_str() : nullptr;
}

TacError *tacFindSignature(TacPlan *plan, const char *name, TacSignature **signature) {
  return guarded([&] {
    required(signature, "signature") = nullptr;
    *signature = &required(plan, "plan").findSignature(name);
  });
}

size_t tacInputCount(const TacSignature *signature) {
  return signature ? signature->program.inputs.size() : 0;
}

size_t tacOutputCount(const TacSignature *signature) {
  return signature ? signature->program.outputs.size() : 0;
}

const char *tacInputName(const TacSignature *signature, size_t index) {
  return signature ? nameAt(signature->program.inputs, index) : nullptr;
}

const char *tacOutputName(const TacSignature *signature, size_t index) {
  return signature ? nameAt(signature->program.outputs, index) : nullptr;
}

TacError *tacDescribeInput(const TacSignature *signature, const char *name, TacTensor *tensor) {
  return guarded([&] {
    const Program &program = required(signature, "signature").program;
    required(tensor, "tensor") = program.wires[program.findInput(nameIn(name))].tensor;
  });
}

TacError *tacSetInput(TacSignature *signature, const char *name, const TacTensor *tensor) {
  return guarded(
      [&] { required(signature, "signature").setInput(nameIn(name), required(tensor, "tensor")); });
}

TacError *tacMapInput(TacSignature *signature, const char *name, TacTensor *tensor) {
  return guarded([&] {
    TacTensor &mapped = required(tensor, "tensor");
    mapped = required(signature, "signature").mapInput(nameIn(name));
  });
}

TacError *tacGetOutput(const TacSignature *signature, const char *name, TacTensor *tensor) {
  return guarded(
      [&] { required(tensor, "tensor") = required(signature, "signature").output(nameIn(name)); });
}

TacError *tacRun(TacSignature *signature) {
  return guarded([&] {
    required(signature, "signature").plan.requireIdle();
    signature->submit();
    signature->receive();
  });
}

TacError *tacSubmit(TacSignature *signature) {
  return guarded([&] {
    required(signature, "signature").plan.requireIdle(/*except=*/signature);
    signature->submit();
  });
}

TacError *tacReceive(TacSignature *signature) {
  return guarded([&] { required(signature, "signature").receive(); });
}

TacError *tacGetStatus(const TacSignature *signature, TacStatus *status) {
  return guarded([&] {
    const Schedule::Entry &entry = required(signature, "signature").program.entry;
    required(status, "status") = {.framesInFlight = static_cast<int>(signature->framesInFlight()),
                                  .maxFramesInFlight = static_cast<int>(signature->capacity),
                                  .isStateful =
                                      std::ranges::any_of(entry.steps, &Schedule::Step::isStateful),
                                  .stepCount = entry.steps.size(),
                                  .predictedUs = entry.predictedUs.value_or(-1),
                                  .predictedPeriodUs = entry.periodUs.value_or(-1)};
  });
}

TacError *tacGetStep(const TacSignature *signature, size_t index, TacStep *step) {
  return guarded([&] {
    const std::vector<Step> &steps = required(signature, "signature").program.steps;
    if (index >= steps.size())
      throw Error("there is no step " + std::to_string(index));
    const Schedule::Step &own = *steps[index].scheduled;
    const Runtime *scheduled = lookUp(signature->plan.schedule.runtimes, own.device);
    Frame::Span span =
        signature->lastFrame() ? signature->lastFrame()->spans[index] : Frame::Span();
    required(step,
             "step") = {.name = own.signature.c_str(),
                        .device = own.device.c_str(),
                        .backend = signature->plan.backendNames.at(own.device).c_str(),
                        .isAsScheduled = scheduled && *scheduled == steps[index].model->backend,
                        .predictedStartUs = own.startUs.value_or(-1),
                        .predictedUs = own.predictedUs.value_or(-1),
                        .startUs = microsecondsOf(span.start),
                        .endUs = microsecondsOf(span.end)};
  });
}
