// Runs one step of a frame.
#include "runtime/Frame.h"

#include <algorithm>
#include <cstring>

namespace tac::runtime {

namespace {

/// As a float, this is a NaN that no kernel gives.
constexpr std::string_view kMarker = "\xa5\x3c\xd7\xff\x96\x5a\xf3\xff";

class StepRun {
public:
  StepRun(Frame &frame, size_t index)
      : frame(frame), step(frame.program.steps[index]), call(frame.calls[index]),
        litert(step.model->litert) {}

  void run() {
    if (step.isDynamic)
      return runDynamic();
    for (size_t wire : step.inputs)
      if (frame.program.wires[wire].isDynamic)
        requirePlannedShape(wire, rankedTypeOf(frame.tensors[wire]).layout);
    for (const Frame::Copy &upload : call.uploads)
      copy(upload, kWrite);
    invoke();
    for (const Frame::Copy &download : call.downloads)
      copy(download, kRead);
  }

private:
  Status attempt() {
    std::span<Handle> outputs =
        std::span(call.handles).subspan(step.inputs.size(), step.outputs.size());
    // An accelerator leaves an event on what it writes, and LiteRT refuses such an output.
    for (Handle output : outputs)
      if (bool hasEvent = false; litert.HasTensorBufferEvent(output, &hasEvent) == 0 && hasEvent)
        check(litert.ClearTensorBufferEvent(output), step.label, "reuse a buffer");
    return litert.RunCompiledModel(step.model->compiled(), step.signature, step.inputs.size(),
                                   call.handles.data(), outputs.size(), outputs.data());
  }

  void invokeOnce() {
    check(attempt(), step.label,
          step.isDynamic && !call.hasRun
              ? "run it, or cannot return a result that gets its size at run time"
              : "run it");
    if (step.isDynamic)
      readOutputShapes();
    else if (step.model->backend.isOnCpu())
      checkOutputShapes();
  }

  void copy(const Frame::Copy &own, LockMode mode) const {
    const TacTensor &tensor = frame.tensors[own.wire];
    void *mapped = nullptr;
    check(litert.LockTensorBuffer(own.buffer, &mapped, mode), step.label, "reach a buffer");
    if (mode == kWrite)
      std::memcpy(mapped, tensor.data, tensor.bytes);
    else
      std::memcpy(tensor.data, mapped, tensor.bytes);
    check(litert.UnlockTensorBuffer(own.buffer), step.label, "reach a buffer");
  }

  Error sizedAtRunTime(size_t wire, const std::string &consequence) const {
    return Error(step.label + ": tensor " + quote(frame.program.wires[wire].port.name) +
                 " gets its size only at run time, " + consequence +
                 "; fix the inputs' sizes with tac-opt --input-shape, or use the interpreter");
  }

  void requirePlannedShape(size_t wire, const Layout &actual) const {
    const TacTensor &planned = frame.program.wires[wire].tensor;
    if (!hasShape(planned, actual))
      throw sizedAtRunTime(wire, "and is not the " + describe(planned) + " that this step needs");
  }

  void checkOutputShapes() {
    step.getOutputShapes(call.layouts);
    for (size_t position = 0; position < step.outputs.size(); ++position)
      requirePlannedShape(step.outputs[position], call.layouts[position]);
  }

  /// Gives each output the shape that the model has for it now.
  void readOutputShapes() {
    step.getOutputShapes(call.layouts);
    for (size_t position = 0; position < step.outputs.size(); ++position) {
      size_t wire = step.outputs[position];
      TacTensor &tensor = frame.tensors[wire];
      setShape(tensor, call.layouts[position]);
      tensor.bytes = tensor.type == kTacString ? kGrowthBytes : byteSizeOf(tensor);
      if (tensor.bytes > frame.memory[wire].size())
        throw sizedAtRunTime(wire, "and has outgrown the room for it");
    }
  }

  void bindDynamicPorts() {
    for (size_t position = 0; position < step.inputs.size(); ++position)
      step.resizeInput(position, frame.tensors[step.inputs[position]]);
    step.getOutputShapes(call.layouts);
    for (size_t position = 0; position < step.outputs.size(); ++position)
      prepareOutput(position);
    for (size_t port = 0; port < call.hostBuffers.size(); ++port)
      call.handles[port] = call.hostBuffers[port].over(frame.tensors[step.wireAt(port)], step);
  }

  /// An output may grow as the step runs, and XNNPACK then writes past the size that LiteRT was
  /// given. So each has room to grow. LiteRT is told of that room only if the output is no
  /// constant, since it would copy the whole size from one.
  void prepareOutput(size_t position) {
    size_t wire = step.outputs[position];
    TacTensor &tensor = frame.tensors[wire];
    setShape(tensor, call.layouts[position]);
    tensor.bytes = tensor.type == kTacString ? stringBytes(position) : byteSizeOf(tensor);
    // A buffer cannot be empty, though the output may be until it is written.
    if (tensor.bytes == 0 || std::ranges::count(tensor.shape, tensor.shape + tensor.rank, 0) != 0) {
      tensor.rank = tensor.shape[0] = 1;
      tensor.bytes = std::max(tensor.bytes, byteSizeOf(tensor));
    }
    if (tensor.bytes + (kGrowthBytes / 2) > frame.memory[wire].size() &&
        tensor.type != kTacString) {
      frame.memory[wire].reserve(tensor.bytes + kGrowthBytes);
      tensor.data = frame.memory[wire].data();
    }
    if (frame.program.wires[wire].port.isComputed())
      tensor.bytes = frame.memory[wire].size();
  }

  /// A step with no inputs returns constants, whose size is known.
  size_t stringBytes(size_t position) const {
    Handle needs = nullptr;
    size_t bytes = 0;
    if (step.inputs.empty() && litert.GetCompiledModelOutputBufferRequirements(
                                   step.model->compiled(), step.signature, position, &needs) == 0)
      litert.GetTensorBufferRequirementsBufferSize(needs, &bytes);
    return bytes != 0 ? std::min(bytes, kGrowthBytes) : kGrowthBytes;
  }

  /// Returns the start of an output, if the step must write that to host memory. A custom op need
  /// not: one that finds no objects leaves its boxes as they were.
  std::span<char> startOf(size_t position) const {
    size_t wire = step.outputs[position];
    if (!call.hostBuffers[step.inputs.size() + position].handle ||
        frame.program.wires[wire].port.isOfCustomOp())
      return {};
    const TacTensor &tensor = frame.tensors[wire];
    return {static_cast<char *>(tensor.data), std::min(tensor.bytes, kMarker.size())};
  }

  /// A kernel that is prepared only as the step runs may put its result in memory of its own, and
  /// LiteRT still reports success. On the next run it copies such a result, or refuses the buffer.
  /// So the first run starts with marked outputs, to see that they are written.
  void invoke() {
    if (call.hasRun || !step.model->backend.isOnCpu())
      return invokeOnce();
    for (size_t position = 0; position < step.outputs.size(); ++position)
      std::copy_n(kMarker.begin(), startOf(position).size(), startOf(position).begin());
    invokeOnce();
    for (size_t position = 0; position < step.outputs.size(); ++position) {
      std::span<char> start = startOf(position);
      size_t wire = step.outputs[position];
      bool isStateful = step.scheduled->isStateful;
      // A result of a few bytes may just equal the marker, and a step with state cannot run again.
      bool mayBeChance = start.size() < sizeof(int32_t) && frame.tensors[wire].type != kTacBool;
      if (start.empty() || !kMarker.starts_with({start.data(), start.size()}) ||
          (isStateful && mayBeChance))
        continue;
      if (step.isDynamic)
        bindDynamicPorts();
      if (isStateful || attempt() != 0)
        throw sizedAtRunTime(wire, "in a way that LiteRT's C interface cannot return");
      if (step.isDynamic)
        readOutputShapes();
      break;
    }
    call.hasRun = true;
  }

  void runDynamic() {
    bindDynamicPorts();
    invoke();
    for (size_t wire : step.outputs)
      if (TacTensor &tensor = frame.tensors[wire]; tensor.type == kTacString) {
        if (!hasValidOffsets(tensor))
          throw Error(step.label + ": LiteRT gives no valid strings");
        tensor.bytes = usedBytesOf(tensor);
      }
  }

  Frame &frame;
  const Step &step;
  Frame::Call &call;
  const LiteRt &litert;
};

} // namespace

Frame::Frame(const Program &program)
    : program(program), memory(program.wires.size()), tensors(program.wires.size()),
      versions(program.inputWireCount), spans(program.steps.size()) {}

void Frame::runStep(size_t index) {
  spans[index].start = Clock::now();
  StepRun(*this, index).run();
  spans[index].end = Clock::now();
}

} // namespace tac::runtime
