#pragma once

#include "transforms/placement/Legalizer.h"

namespace tac {

/// Finds the ops that a device refuses only because the model's inputs may be resized.
class FixedSizeAdvisor {
public:
  FixedSizeAdvisor(const PlacementSettings &settings, const Legalizer &legalizer, bool mayRewrite)
      : settings(settings), legalizer(legalizer), mayRewrite(mayRewrite) {}

  /// For an op that the device refuses, with no rewrite on offer. True if it would accept the op or
  /// a rewrite of it, were every size fixed at the value that the file stores.
  bool wouldHelp(tfl::Operator op, int device, const Refusal &refusal);

private:
  bool wouldApply(const Rewrite &rewrite, llvm::ArrayRef<tfl::Operator> ops, int device) const;

  const PlacementSettings &settings;
  const Legalizer &legalizer;
  bool mayRewrite;
  /// By (op, device): the answer for its group's rewrite, which is worked out once.
  llvm::DenseMap<std::pair<mlir::Operation *, int>, bool> groupAnswers;
};

} // namespace tac
