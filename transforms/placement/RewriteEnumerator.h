#pragma once

#include "dialect/Placement.h"
#include "transforms/placement/Legalizer.h"

namespace tac {

/// Finds and prices the rewrites that are worth putting before the solver.
class RewriteEnumerator {
public:
  RewriteEnumerator(const PlacementSettings &settings, const Legalizer &legalizer)
      : settings(settings), legalizer(legalizer) {}

  /// Ops must be asked about in their order. `refusal` is the device's verdict on the op; it is set
  /// if the device's target always wants the op rewritten.
  void find(tfl::Operator op, int device, std::optional<Refusal> &refusal,
            llvm::SmallVectorImpl<tfl::CostedRewrite> &costedRewrites);

private:
  std::optional<solver::Cost> costOf(llvm::ArrayRef<tfl::Operator> ops, int device) const;
  /// One for each op, or none.
  llvm::SmallVector<tfl::CostedRewrite, 1> costRewrite(const EnabledRewrite &choice,
                                                       llvm::ArrayRef<tfl::Operator> ops,
                                                       int device, bool isNeeded);

  const PlacementSettings &settings;
  const Legalizer &legalizer;
  /// By (op, device): for the later ops of a group, whose offer may be null.
  llvm::DenseMap<std::pair<mlir::Operation *, int>, tfl::CostedRewrite> promised;
  int32_t groupCount = 0;
};

} // namespace tac
