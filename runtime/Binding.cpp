// Chooses the buffer that each step uses for each of its inputs and outputs.
//
// Steps on the CPU read and write the same host memory. An accelerator that needs its own kind of
// buffer keeps a wire there. If one thread runs all steps, those on the CPU use that buffer too.
// Otherwise the accelerator's thread copies the wire, since a buffer has one user at a time.
#include "runtime/Frame.h"

#include <algorithm>

namespace tac::runtime {

namespace {

/// What an accelerator needs of the buffer of one port.
struct Requirements {
  Handle handle = nullptr;
  std::vector<int> types = {kHostMemory};
  size_t bytes = 0;

  bool operator==(const Requirements &other) const {
    return types == other.types && bytes == other.bytes;
  }
  bool acceptsHostMemory(size_t size) const {
    return std::ranges::find(types, kHostMemory) != types.end() && bytes <= size;
  }
};

Requirements requirementsOf(const Step &step, size_t port) {
  const LiteRt &litert = step.model->litert;
  Requirements needs;
  if (step.model->backend.isOnCpu())
    return needs;
  auto checked = [&](Status status) { check(status, step.label, "say what buffers it needs"); };
  bool isInput = port < step.inputs.size();
  auto query = isInput ? litert.GetCompiledModelInputBufferRequirements
                       : litert.GetCompiledModelOutputBufferRequirements;
  int count = 0;
  checked(query(step.model->compiled(), step.signature, isInput ? port : port - step.inputs.size(),
                &needs.handle));
  checked(litert.GetTensorBufferRequirementsBufferSize(needs.handle, &needs.bytes));
  checked(litert.GetNumTensorBufferRequirementsSupportedBufferTypes(needs.handle, &count));
  needs.types.resize(count);
  for (int index = 0; index < count; ++index)
    checked(litert.GetTensorBufferRequirementsSupportedTensorBufferType(needs.handle, index,
                                                                        &needs.types[index]));
  return needs;
}

class Binder {
public:
  Binder(Frame &frame, bool isThreaded)
      : frame(frame), program(frame.program), isThreaded(isThreaded), uses(program.wires.size()) {}

  void bind() {
    frame.calls.resize(program.steps.size());
    for (size_t index = 0; index < program.steps.size(); ++index) {
      const Step &step = program.steps[index];
      Frame::Call &call = frame.calls[index];
      size_t ports = step.inputs.size() + step.outputs.size();
      call.handles.resize(ports + 1);
      call.hostBuffers.resize(ports);
      call.layouts.resize(step.outputs.size());
      for (size_t port = 0; port < ports; ++port)
        uses[step.wireAt(port)].push_back({&step, &call, port, requirementsOf(step, port)});
    }
    for (const Wire &wire : program.wires) {
      HostMemory &memory = frame.memory[wire.owner];
      if (wire.isDynamic && wire.port.isComputed())
        memory.reserveUnbounded();
      memory.reserve(wire.tensor.bytes + (wire.mayGrow() ? kGrowthBytes : 0));
    }
    for (size_t wire = 0; wire < uses.size(); ++wire)
      bindWire(wire);
  }

private:
  struct Use {
    const Step *step;
    Frame::Call *call;
    size_t port;
    Requirements needs;
    /// Null if it uses host memory.
    Handle acceleratorBuffer = nullptr;
  };

  Handle acceleratorBufferFor(const Use &use, std::span<const Use> all, const TacTensor &tensor) {
    for (const Use &other : all)
      if (other.acceleratorBuffer && other.needs == use.needs &&
          hardwareOf(other.step->model->backend) == hardwareOf(use.step->model->backend))
        return other.acceleratorBuffer;
    const LiteRt &litert = use.step->model->litert;
    RankedType type = rankedTypeOf(tensor);
    Handle buffer = nullptr;
    check(litert.CreateManagedTensorBufferFromRequirements(litert.environment(), &type,
                                                           use.needs.handle, &buffer),
          use.step->label, ("make a buffer for " + describe(tensor)).c_str());
    return frame.acceleratorBuffers.emplace_back(buffer, litert.DestroyTensorBuffer).get();
  }

  void bindWire(size_t index) {
    const Wire &wire = program.wires[index];
    TacTensor &tensor = frame.tensors[index] = wire.tensor;
    tensor.data = frame.memory[wire.owner].data();

    std::vector<Use> &all = uses[index];
    Handle shared = nullptr;
    for (Use &use : all)
      if (!use.needs.acceptsHostMemory(tensor.bytes))
        shared = use.acceleratorBuffer = acceleratorBufferFor(use, all, tensor);
    bool isInput = index < program.inputWireCount || wire.copyOf;
    // The caller reads and writes host memory, so the CPU gains nothing from sharing those wires.
    bool cpuShares = !isThreaded && !isInput && !wire.isOutput;
    for (Use &use : all) {
      // A dynamic step makes its buffers as it runs.
      if (use.step->isDynamic)
        continue;
      if (cpuShares && use.step->model->backend.isOnCpu())
        use.acceleratorBuffer = shared;
      use.call->handles[use.port] = use.acceleratorBuffer
                                        ? use.acceleratorBuffer
                                        : use.call->hostBuffers[use.port].over(tensor, *use.step);
    }
    addCopies(index, isInput);
  }

  /// The first use of a wire writes it, unless it is an input.
  void addCopies(size_t wire, bool isInput) {
    const std::vector<Use> &all = uses[wire];
    Handle written = isInput ? nullptr : all.front().acceleratorBuffer;
    std::vector<Handle> filled = {nullptr, written};
    bool needsHostCopy = program.wires[wire].isOutput;
    for (const Use &use : all) {
      needsHostCopy |= use.acceleratorBuffer != written;
      if (std::ranges::find(filled, use.acceleratorBuffer) == filled.end())
        use.call->uploads.push_back({wire, filled.emplace_back(use.acceleratorBuffer)});
    }
    if (written && needsHostCopy)
      all.front().call->downloads.push_back({wire, written});
  }

  Frame &frame;
  const Program &program;
  bool isThreaded;
  /// By wire, in the order of the steps.
  std::vector<std::vector<Use>> uses;
};

} // namespace

Handle Frame::HostBuffer::over(const TacTensor &wanted, const Step &step) {
  RankedType type = rankedTypeOf(wanted);
  if (handle && tensor.data == wanted.data && tensor.bytes == wanted.bytes &&
      hasShape(tensor, type.layout))
    return handle.get();
  const LiteRt &litert = step.model->litert;
  Handle buffer = nullptr;
  check(litert.CreateTensorBufferFromHostMemory(&type, wanted.data, wanted.bytes, nullptr, &buffer),
        step.label, ("make a buffer for " + describe(wanted)).c_str());
  handle = Owned(buffer, litert.DestroyTensorBuffer);
  tensor = wanted;
  return buffer;
}

void Frame::bind(bool isThreaded) {
  unbind();
  Binder(*this, isThreaded).bind();
}

} // namespace tac::runtime
