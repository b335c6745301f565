// Minimizes a network: reductions, then message passing with pruning, or elimination where that
// is cheaper, then branching.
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
  bool eliminates = true;
};

Minimum minimize(Network network, const MinimizeOptions &options, Budget &budget);

} // namespace tac::solver
