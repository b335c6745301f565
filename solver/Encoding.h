// Encodes a placement problem as a pairwise cost network.
#pragma once

#include "solver/PartitionCounter.h"

namespace tac::solver {

/// Converts between ticks and network units by a bit shift. Precision is lost only when total times
/// reach many minutes.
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
  /// The variable of each node, and the labels of that variable.
  std::vector<int> variables;
  std::vector<llvm::SmallVector<Label, 4>> labels;

  Assignment decode(const Labelling &labelling) const;
};

/// Returns nullopt if the tables would have more than `mostEntries` entries.
std::optional<Encoding> encode(const Problem &problem, const Order &order,
                               const Relaxation &relaxation, Scale scale, int64_t mostEntries,
                               Budget &budget);

} // namespace tac::solver
