// States a placement problem as a pairwise network.
#pragma once

#include "solver/PartitionCounter.h"

namespace tac::solver {

/// From ticks to a network's units: a shift, which drops bits only of times over many minutes.
struct Scale {
  int bits;

  Cost in(Cost ticks) const {
    return std::min(bits >= 0 ? multiply(ticks, Cost{1} << bits) : ticks >> -bits, kForbidden);
  }
  Cost boundOut(Cost units) const {
    return bits >= 0 ? (units + (Cost{1} << bits) - 1) >> bits : multiply(units, Cost{1} << -bits);
  }
};

/// A label of an op's variable.
struct Label {
  int choice;
  PartitionCounter::State state;

  auto operator<=>(const Label &) const = default;
};

struct Encoding {
  Network network;
  /// By node.
  std::vector<int> variables;
  std::vector<llvm::SmallVector<Label, 4>> labels;

  Assignment decode(const Labelling &labelling) const;
};

/// None if the tables would have more than `mostEntries`.
std::optional<Encoding> encode(const Problem &problem, const Order &order,
                               const Relaxation &relaxation, Scale scale, int64_t mostEntries,
                               Budget &budget);

} // namespace tac::solver
