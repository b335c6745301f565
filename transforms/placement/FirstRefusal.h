// Tracks `stops_at_first_refusal`. Once such a device has accepted an op, the first op downstream
// that it refuses blocks it: it runs nothing that depends on that op.
#pragma once

#include "transforms/placement/Legalizer.h"

namespace tac {

/// Tracks one such device. Ops must be passed in program order.
class FirstRefusalTracker {
public:
  /// Returns a refusal if the op depends on a blocking op, and nullopt otherwise.
  std::optional<Refusal> whyStopped(tfl::Operator op) const;

  void pass(tfl::Operator op, bool isAccepted);
  /// Advances past an op whose legality depends on the rewrites that are chosen. It assumes the
  /// outcome that lets the device get furthest.
  void passUndecided(tfl::Operator op);

private:
  tfl::Operator stopBefore(tfl::Operator op) const;
  bool hasStarted(tfl::Operator op) const;

  /// Maps each tensor downstream of an accepted op to the refused op that blocks it, or to null.
  llvm::DenseMap<mlir::Value, tfl::Operator> reached;
};

/// Visits each op of the function that depends on an op which blocks the device.
void forEachStoppedOp(mlir::func::FuncOp function, int device, const Legalizer &legalizer,
                      const tfl::Subgraphs &subgraphs, const PlacementSettings &settings,
                      llvm::function_ref<void(tfl::Operator, const Refusal &)> visit);

} // namespace tac
