#pragma once

#include "dialect/Placement.h"
#include "transforms/placement/Legalizer.h"

namespace tac {

/// Finds the candidate rewrites for the solver, and computes their costs.
class RewriteEnumerator {
public:
  RewriteEnumerator(const PlacementSettings &settings, const Legalizer &legalizer)
      : settings(settings), legalizer(legalizer) {}

  /// Appends the op's candidates for the device. It must be called on ops in program order.
  /// `refusal` is why the device refuses the op; this sets it if the target always rewrites the op,
  /// or if the host needs it rewritten.
  void find(tfl::Operator op, int device, std::optional<Refusal> &refusal,
            llvm::SmallVectorImpl<tfl::CostedRewrite> &costedRewrites);

private:
  std::optional<solver::Cost> costOf(llvm::ArrayRef<tfl::Operator> ops, int device) const;
  /// Returns one costed rewrite for each op, or an empty list.
  llvm::SmallVector<tfl::CostedRewrite, 1> costRewrite(const EnabledRewrite &choice,
                                                       llvm::ArrayRef<tfl::Operator> ops,
                                                       int device, bool isNeeded);

  const PlacementSettings &settings;
  const Legalizer &legalizer;
  /// Keyed by (op, device): the costed rewrites, possibly null, for the remaining ops of a group.
  llvm::DenseMap<std::pair<mlir::Operation *, int>, tfl::CostedRewrite> groupedRewrites;
  int32_t groupCount = 0;
};

} // namespace tac
