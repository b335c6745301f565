// Reorders independent ops, so that those of one kind come together.
#pragma once

#include "solver/Dependencies.h"

#include "llvm/ADT/ArrayRef.h"

namespace tac::solver {

class Regrouper {
public:
  explicit Regrouper(const Problem &problem);

  /// Whether any order but the source's is legal.
  bool hasFreedom() const { return isFree; }

  /// Takes the kind of the first op that is ready, runs every op of that kind that is or becomes
  /// ready, and repeats. The LiteRT runtime forms a delegate's partitions in this way. `kinds` is
  /// by node.
  Order regroup(const Order &order, llvm::ArrayRef<int> kinds, bool backwards = false) const;

private:
  const Problem &problem;
  Dependencies dependencies;
  bool isFree = false;
};

} // namespace tac::solver
