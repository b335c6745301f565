#pragma once

#include "runtime/tac_runtime.hpp"

namespace tac::cli {

struct Measurement {
  /// The start and the end of a step, in microseconds from the first frame's submission.
  using Span = std::pair<double, double>;

  TacStatus status{};
  std::vector<TacStep> steps;
  int64_t frames = 0;
  double totalUs = 0;
  /// Of the last frames: the span of each step, and the time from submitting to receiving.
  std::vector<std::vector<Span>> spans;
  std::vector<double> latenciesUs;

  double periodUs() const { return totalUs / static_cast<double>(frames); }
  /// These two are medians.
  double latencyUs() const;
  double stepUs(size_t step) const;
};

/// Runs the frames, with as many in flight as the signature allows.
Measurement measure(run::Signature &signature, int64_t frames);

} // namespace tac::cli
