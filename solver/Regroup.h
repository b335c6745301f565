// Reorders independent ops so that ops of the same kind, such as the same device, are adjacent.
#pragma once

#include "solver/Dependencies.h"

#include "llvm/ADT/ArrayRef.h"

namespace tac::solver {

class Regrouper {
public:
  explicit Regrouper(const Problem &problem);

  /// Whether any order other than the source order is legal.
  bool hasFreedom() const { return isFree; }

  /// Takes the kind of the first ready op, schedules every op of that kind that is or becomes
  /// ready, and repeats. The LiteRT runtime forms a delegate's partitions in this way. `kinds` is
  /// indexed by node.
  Order regroup(const Order &order, llvm::ArrayRef<int> kinds, bool backwards = false) const;

private:
  const Problem &problem;
  Dependencies dependencies;
  bool isFree = false;
};

} // namespace tac::solver
