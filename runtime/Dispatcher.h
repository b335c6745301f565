#pragma once

#include "runtime/Frame.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace tac::runtime {

/// Runs the steps of frames, with a thread for each lane, and returns the frames in order.
///
/// A lane takes the earliest of its steps that is ready in some frame, since that feeds the other
/// lanes. No frame starves, as their number is bounded. A step is ready when its
/// predecessors in its own frame have finished, and the frame before has passed the same step. A
/// stateful step also waits until that frame has passed all of the lane's stateful steps.
class Dispatcher {
public:
  /// Without threads, `submit` runs the whole frame.
  Dispatcher(const Program &program, size_t capacity, bool isThreaded);
  Dispatcher(const Dispatcher &) = delete;
  Dispatcher &operator=(const Dispatcher &) = delete;
  ~Dispatcher();

  /// The number of frames in flight, which must stay within the capacity.
  size_t size() const { return submitted - received; }
  void submit(Frame &frame);
  /// Waits for the oldest frame.
  Frame &receive();

private:
  struct Progress {
    Frame *frame = nullptr;
    /// By lane: how many of its steps have finished.
    std::vector<size_t> positions;
    std::vector<bool> isFinished;
    size_t remaining = 0;
  };

  Progress &progressOf(uint64_t number) { return queue[number % queue.size()]; }
  Progress *nextFor(size_t lane);
  void work(size_t lane);
  void wakeReadyLanes();

  const Program &program;
  bool isThreaded;
  /// By lane: the position after its last stateful step.
  std::vector<size_t> statefulEnds;

  std::mutex mutex;
  /// A ring of the frames in flight. Only the caller's thread changes the two counts.
  std::vector<Progress> queue;
  uint64_t submitted = 0, received = 0;
  bool isStopping = false;
  std::vector<std::condition_variable> hasWork;
  std::condition_variable hasFinished;
  std::vector<std::thread> threads;
};

} // namespace tac::runtime
