#pragma once

#include "dialect/Placement.h"
#include "transforms/placement/Legalizer.h"

namespace tac {

/// The trials of rewrites on one module, under settings with no rule lifted. Lifting a rule only
/// removes refusals, so a trial that has not met that refusal would come out the same.
struct RewriteTrials {
  struct Trial {
    llvm::SmallVector<tfl::CostedRewrite, 1> costedRewrites;
    Legalizer::Refused refused;
  };
  /// Keyed by the first op, the device, the rewrite, and whether the op needs a rewrite.
  llvm::DenseMap<std::tuple<mlir::Operation *, int, const Rewrite *, int>, Trial> known;
};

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
  /// The same, from the earlier trials if the settings have one that still holds.
  llvm::SmallVector<tfl::CostedRewrite, 1> recallOrCost(const EnabledRewrite &choice,
                                                        llvm::ArrayRef<tfl::Operator> ops,
                                                        int device, bool isNeeded);
  void joinInGroup(llvm::MutableArrayRef<tfl::CostedRewrite> members);

  const PlacementSettings &settings;
  const Legalizer &legalizer;
  /// Keyed by (op, device): the costed rewrites, possibly null, for the remaining ops of a group.
  llvm::DenseMap<std::pair<mlir::Operation *, int>, tfl::CostedRewrite> groupedRewrites;
  int32_t groupCount = 0;
};

} // namespace tac
