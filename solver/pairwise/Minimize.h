// Minimizes a pairwise network by reductions, message passing, bucket elimination and branching.
#pragma once

#include "solver/pairwise/Network.h"

namespace tac::solver {

struct Minimum {
  /// The best labelling found under the cutoff.
  std::optional<Labelling> labels;
  /// A lower bound on every labelling. With enough budget it equals the cost of `labels`, or the
  /// cutoff if there are none.
  Cost bound = 0;
};

struct MinimizeOptions {
  /// Labellings that cost this much or more are ignored. It must be at most `kForbidden`.
  Cost cutoff = kForbidden;
  /// All costs below the cutoff are multiples of this, so a smaller gap proves optimality.
  Cost grain = 1;
  bool eliminates = true;
};

Minimum minimize(Network network, const MinimizeOptions &options, Budget &budget);

} // namespace tac::solver
