#pragma once

#include "transforms/placement/Legalizer.h"

namespace tac {

/// Finds the ops that a device refuses only because the model's inputs may be resized.
class FixedSizeAdvisor {
public:
  FixedSizeAdvisor(const PlacementSettings &settings, const Legalizer &legalizer, bool mayRewrite)
      : settings(settings), legalizer(legalizer), mayRewrite(mayRewrite) {}

  /// Whether the device would accept the op, or a rewrite of it, if every dimension were fixed at
  /// its stored size. Call it for a refused op that has no candidate rewrite.
  bool wouldHelp(tfl::Operator op, int device, const Refusal &refusal);

private:
  bool wouldApply(const Rewrite &rewrite, llvm::ArrayRef<tfl::Operator> ops, int device) const;

  const PlacementSettings &settings;
  const Legalizer &legalizer;
  bool mayRewrite;
  /// Caches the answer for a group rewrite, for each (op, device) of the group.
  llvm::DenseMap<std::pair<mlir::Operation *, int>, bool> groupAnswers;
};

} // namespace tac
