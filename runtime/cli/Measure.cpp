#include "runtime/cli/Measure.h"

#include "runtime/cli/Inputs.h"

#include <algorithm>
#include <chrono>

namespace tac::cli {

static double nowUs() {
  auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::micro>(time).count();
}

static double medianOf(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double Measurement::latencyUs() const { return medianOf(latenciesUs); }

double Measurement::stepUs(size_t step) const {
  std::vector<double> times;
  times.reserve(spans.size());
  for (const std::vector<Span> &frame : spans)
    times.push_back(frame[step].second - frame[step].first);
  return medianOf(std::move(times));
}

/// A first run is slow, since it touches its memory for the first time.
static void warmUp(run::Signature &signature, int frames) {
  for (int frame = 0; frame < frames; ++frame)
    require(signature.submit());
  for (int frame = 0; frame < frames; ++frame)
    require(signature.receive());
}

Measurement measure(run::Signature &signature, int64_t frames) {
  constexpr int64_t kKeptFrames = 1000;
  Measurement result{.frames = frames};
  require(signature.getStatus(result.status));
  int depth = result.status.maxFramesInFlight;
  // With state, further frames would change the results.
  if (frames > 1 && !result.status.isStateful)
    warmUp(signature, depth);

  int64_t kept = std::min(frames, kKeptFrames);
  result.steps.resize(result.status.stepCount);
  result.spans.assign(kept, std::vector<Measurement::Span>(result.steps.size()));
  result.latenciesUs.resize(kept);
  std::vector<double> submittedUs(depth);
  double startUs = nowUs();
  for (int64_t submitted = 0, received = 0; received < frames; ++received) {
    for (; submitted < std::min(frames, received + depth); ++submitted) {
      submittedUs[submitted % depth] = nowUs();
      require(signature.submit());
    }
    require(signature.receive());
    int64_t row = received - (frames - kept);
    if (row < 0)
      continue;
    result.latenciesUs[row] = nowUs() - submittedUs[received % depth];
    for (size_t index = 0; index < result.steps.size(); ++index) {
      TacStep &step = result.steps[index];
      require(signature.getStep(index, step));
      result.spans[row][index] = {step.startUs - startUs, step.endUs - startUs};
    }
  }
  result.totalUs = nowUs() - startUs;
  return result;
}

} // namespace tac::cli
