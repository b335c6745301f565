// Minimizes a network: reductions, then elimination where that is cheap, and else message passing
// with pruning, then branching.
#pragma once

#include "solver/pairwise/Network.h"

namespace tac::solver {

struct Minimum {
  /// The best labelling found under the cutoff.
  std::optional<Labelling> labels;
  /// No labelling is under it. With enough budget it is the cost of `labels`, or else the cutoff.
  Cost bound = 0;
};

struct MinimizeOptions {
  /// Labellings that cost this much are of no interest. At most `kForbidden`.
  Cost cutoff = kForbidden;
  /// All costs under the cutoff are multiples of it, so a smaller gap is no gap.
  Cost grain = 1;
  /// The work up to which elimination is preferred at once, before an allowance per variable.
  int64_t quickElimination = 300'000;
};

Minimum minimize(Network network, const MinimizeOptions &options, Budget &budget);

} // namespace tac::solver
