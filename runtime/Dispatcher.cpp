#include "runtime/Dispatcher.h"

#include <algorithm>

namespace tac::runtime {

static std::exception_ptr attempt(Frame &frame, size_t step) {
  try {
    frame.runStep(step);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

Dispatcher::Dispatcher(const Program &program, size_t capacity, bool isThreaded)
    : program(program), isThreaded(isThreaded), statefulEnds(program.lanes.size()),
      queue(capacity, {nullptr, std::vector<size_t>(program.lanes.size()),
                       std::vector<bool>(program.steps.size())}),
      hasWork(program.lanes.size()) {
  for (size_t lane = 0; lane < program.lanes.size(); ++lane)
    for (size_t position = 0; position < program.lanes[lane].size(); ++position)
      if (program.steps[program.lanes[lane][position]].scheduled->isStateful)
        statefulEnds[lane] = position + 1;
}

Dispatcher::~Dispatcher() {
  {
    std::scoped_lock lock(mutex);
    isStopping = true;
  }
  for (std::condition_variable &lane : hasWork)
    lane.notify_one();
  for (std::thread &thread : threads)
    thread.join();
}

void Dispatcher::submit(Frame &frame) {
  frame.failure = nullptr;
  if (!isThreaded) {
    for (size_t step = 0; step < program.steps.size() && !frame.failure; ++step)
      frame.failure = attempt(frame, step);
    progressOf(submitted++).frame = &frame;
    return;
  }
  // A signature that is never run needs no threads.
  while (threads.size() < program.lanes.size())
    threads.emplace_back(&Dispatcher::work, this, threads.size());
  std::scoped_lock lock(mutex);
  Progress &own = progressOf(submitted++);
  own.frame = &frame;
  std::ranges::fill(own.positions, 0);
  own.isFinished.assign(program.steps.size(), false);
  own.remaining = program.steps.size();
  wakeReadyLanes();
}

Frame &Dispatcher::receive() {
  std::unique_lock lock(mutex);
  hasFinished.wait(lock, [&] { return progressOf(received).remaining == 0; });
  return *progressOf(received++).frame;
}

Dispatcher::Progress *Dispatcher::nextFor(size_t lane) {
  const std::vector<size_t> &steps = program.lanes[lane];
  // How far the frame before has come.
  size_t ahead = steps.size();
  Progress *newest = nullptr;
  for (uint64_t number = received; number < submitted; ++number) {
    Progress &own = progressOf(number);
    size_t position = own.positions[lane];
    if (position < ahead) {
      const Step &step = program.steps[steps[position]];
      if ((!step.scheduled->isStateful || ahead >= statefulEnds[lane]) &&
          std::ranges::all_of(step.predecessors, [&](size_t p) { return own.isFinished[p]; }))
        newest = &own;
    }
    ahead = position;
  }
  return newest;
}

void Dispatcher::wakeReadyLanes() {
  for (size_t lane = 0; lane < hasWork.size(); ++lane)
    if (nextFor(lane))
      hasWork[lane].notify_one();
}

void Dispatcher::work(size_t lane) {
  std::unique_lock lock(mutex);
  while (true) {
    Progress *own = nullptr;
    hasWork[lane].wait(lock, [&] {
      own = nextFor(lane);
      return own || isStopping;
    });
    if (isStopping)
      return;
    size_t step = program.lanes[lane][own->positions[lane]];
    Frame &frame = *own->frame;
    // The rest of a failed frame is skipped.
    if (!frame.failure) {
      lock.unlock();
      std::exception_ptr failure = attempt(frame, step);
      lock.lock();
      frame.failure = frame.failure ? frame.failure : failure;
    }
    ++own->positions[lane];
    own->isFinished[step] = true;
    wakeReadyLanes();
    if (--own->remaining == 0)
      hasFinished.notify_one();
  }
}

} // namespace tac::runtime
