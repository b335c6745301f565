#pragma once

#include "runtime/Program.h"

#include <chrono>
#include <exception>

namespace tac::runtime {

/// The memory of one frame in flight, and LiteRT's buffers over it. Frames are reused.
struct Frame {
  using Clock = std::chrono::steady_clock;
  struct Span {
    Clock::time_point start, end;
  };
  /// A copy between a wire's host memory and an accelerator's buffer.
  struct Copy {
    size_t wire;
    Handle buffer;
  };
  /// A buffer over host memory, with the shape and the size that it was made for.
  struct HostBuffer {
    Owned handle{nullptr, nullptr};
    TacTensor tensor{};

    /// Returns the buffer, which is made again only if the tensor has changed.
    Handle over(const TacTensor &wanted, const Step &step);
  };
  /// The buffers of one step.
  struct Call {
    /// For each input and then each output, and one more, since LiteRT refuses a null list.
    std::vector<Handle> handles;
    std::vector<HostBuffer> hostBuffers;
    std::vector<Copy> uploads, downloads;
    std::vector<Layout> layouts;
    bool hasRun = false;
  };

  explicit Frame(const Program &program);

  /// Makes the buffers for the program's present shapes. The inputs keep their values.
  void bind(bool isThreaded);
  void unbind() {
    calls.clear();
    acceleratorBuffers.clear();
  }

  /// Steps of different lanes may run at once. Throws `Error`.
  void runStep(size_t index);

  const Program &program;
  /// By wire: its memory, and its shape in this frame.
  std::vector<HostMemory> memory;
  std::vector<TacTensor> tensors;
  /// By input wire: which of the values that it has been set to is here, or 0.
  std::vector<uint64_t> versions;
  std::vector<Owned> acceleratorBuffers;
  /// By step.
  std::vector<Call> calls;
  std::vector<Span> spans;
  /// Why the frame has failed, if it has.
  std::exception_ptr failure;
};

} // namespace tac::runtime
