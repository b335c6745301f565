#pragma once

#include "runtime/Dispatcher.h"

#include <deque>

namespace tac::runtime {

inline constexpr int kMaxFramesInFlight = 64;

/// Runs one signature: it holds the inputs and the frames. tac_runtime.h describes each call.
class Runner {
public:
  /// With 0 for `framesInFlight`, the schedule decides.
  Runner(const Schedule::Entry &entry, Devices &devices, int framesInFlight);

  void setInput(std::string_view name, const TacTensor &value);
  TacTensor mapInput(std::string_view name);
  TacTensor output(std::string_view name) const;

  void submit();
  void receive();
  size_t framesInFlight() const { return dispatcher.size(); }
  /// The frame that was last received, or null.
  const Frame *lastFrame() const { return last; }

  /// Drops LiteRT's buffers, which must not outlive the models that they were made for.
  void unbind();

  Program program;
  const size_t capacity;

private:
  /// Where an input's newest value is.
  struct Newest {
    Frame *frame = nullptr;
    uint64_t version = 0;
  };

  Frame &nextFrame();
  void checkInput(std::string_view name, const Wire &wire, const TacTensor &value) const;
  void *startValue(size_t wire);
  void bind();

  bool isThreaded;
  bool isBound = false;
  std::deque<Frame> frames;
  /// The frames that are neither in flight nor being filled. The last is the warmest in the cache.
  std::vector<Frame *> idle;
  Frame *next = nullptr, *last = nullptr;
  /// By input wire.
  std::vector<Newest> newest;
  /// It is destroyed first, which stops its threads before the frames go.
  Dispatcher dispatcher;
};

} // namespace tac::runtime
