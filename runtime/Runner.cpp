#include "runtime/Runner.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tac::runtime {

/// No lane runs dry if there is a frame for each step, and one that is being replaced.
static size_t framesToKeepBusy(const Program &program) {
  constexpr size_t kMost = 16;
  bool isPipeline = program.lanes.size() > 1 && program.entry.periodUs;
  return isPipeline ? std::min(program.steps.size() + 1, kMost) : 1;
}

Runner::Runner(const Schedule::Entry &entry, Devices &devices, int framesInFlight)
    : program(entry, devices),
      capacity(framesInFlight != 0 ? framesInFlight : framesToKeepBusy(program)),
      isThreaded(capacity > 1 || program.overlaps()), newest(program.inputWireCount),
      dispatcher(program, capacity, isThreaded) {
  for (size_t count = 0; count < capacity; ++count)
    idle.push_back(&frames.emplace_back(program));
}

Frame &Runner::nextFrame() {
  if (!next && idle.empty())
    throw Error("all " + std::to_string(capacity) + " frames are in flight; receive one first");
  if (!next) {
    next = idle.back();
    idle.pop_back();
  }
  return *next;
}

/// Whether the model's declared type allows this one.
static bool fits(const Port &port, const TacTensor &value) {
  const TacTensor &declared = port.type;
  auto allows = [](int32_t wanted, int32_t given) { return wanted == -1 || wanted == given; };
  return declared.type == kTacNoType ||
         (declared.type == value.type &&
          (!port.hasRank || std::equal(declared.shape, declared.shape + declared.rank, value.shape,
                                       value.shape + value.rank, allows)));
}

void Runner::checkInput(std::string_view name, const Wire &wire, const TacTensor &value) const {
  auto refusal = [&](const std::string &problem) {
    return Error("input " + quote(name) + " " + problem);
  };
  size_t bytes = byteSizeOf(value);
  if (!fits(wire.port, value))
    throw refusal("must be " + describe(wire.port.type) + ", and not " + describe(value));
  if (value.type != kTacString && value.bytes != bytes)
    throw refusal("takes " + std::to_string(bytes) + " bytes as " + describe(value) + ", and not " +
                  std::to_string(value.bytes));
  if (!value.data && value.bytes != 0)
    throw refusal("is given no data");
  if (value.type == kTacString && !hasValidOffsets(value))
    throw refusal("has a count or offsets that do not fit its shape and its bytes");
}

/// Makes the next frame the holder of an input's newest value, and returns its memory there.
void *Runner::startValue(size_t wire) {
  Frame &frame = nextFrame();
  frame.memory[wire].reserve(program.wires[wire].tensor.bytes);
  newest[wire].frame = &frame;
  frame.versions[wire] = ++newest[wire].version;
  return frame.memory[wire].data();
}

void Runner::setInput(std::string_view name, const TacTensor &value) {
  size_t wire = program.findInput(name);
  checkInput(name, program.wires[wire], value);
  TacTensor &tensor = program.wires[wire].tensor;
  Layout layout = rankedTypeOf(value).layout;
  // The value may be in the old memory, so that is kept until it is copied.
  HostMemory old;
  if (!hasShape(tensor, layout) || tensor.bytes != value.bytes || tensor.type != value.type) {
    if (framesInFlight() != 0)
      throw Error("input " + quote(name) +
                  " cannot change its size while frames are in flight; receive them first");
    old = nextFrame().memory[wire].reserve(value.bytes);
    isBound = false;
    setShape(tensor, layout);
    tensor.type = value.type;
    tensor.bytes = value.bytes;
  }
  void *memory = startValue(wire);
  if (value.bytes != 0)
    std::memmove(memory, value.data, value.bytes);
}

TacTensor Runner::mapInput(std::string_view name) {
  size_t wire = program.findInput(name);
  TacTensor tensor = program.wires[wire].tensor;
  if (tensor.type == kTacString || tensor.type == kTacNoType)
    throw Error("input " + quote(name) + " has no fixed size, so it cannot be mapped; set it");
  tensor.data = startValue(wire);
  return tensor;
}

TacTensor Runner::output(std::string_view name) const {
  size_t wire = program.findOutput(name);
  if (!last)
    throw Error("output " + quote(name) + " has no value; run or receive a frame first");
  return last->tensors[wire];
}

void Runner::unbind() {
  isBound = false;
  for (Frame &frame : frames)
    frame.unbind();
}

void Runner::bind() {
  program.propagateShapes();
  for (Frame &frame : frames)
    frame.bind(isThreaded);
  isBound = true;
}

void Runner::submit() {
  for (const Endpoint &input : program.inputs)
    if (!newest[input.wire].frame && program.wires[input.wire].readers != 0)
      throw Error("input " + quote(input.name) + " has no value; set it first");
  Frame &frame = nextFrame();
  last = nullptr;
  if (!isBound)
    bind();
  for (size_t wire = 0; wire < newest.size(); ++wire)
    if (std::exchange(frame.versions[wire], newest[wire].version) != newest[wire].version)
      std::memcpy(frame.memory[wire].data(), newest[wire].frame->memory[wire].data(),
                  program.wires[wire].tensor.bytes);
  for (const Endpoint &output : program.outputs)
    if (const Wire &wire = program.wires[output.wire]; wire.copyOf)
      std::memcpy(frame.tensors[output.wire].data, frame.tensors[*wire.copyOf].data,
                  wire.tensor.bytes);
  dispatcher.submit(frame);
  next = nullptr;
}

void Runner::receive() {
  if (framesInFlight() == 0)
    throw Error("no frame is in flight; submit one first");
  Frame &frame = dispatcher.receive();
  idle.push_back(&frame);
  last = frame.failure ? nullptr : &frame;
  if (frame.failure)
    std::rethrow_exception(frame.failure);
}

} // namespace tac::runtime
