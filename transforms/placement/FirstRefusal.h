// A device with `stops_at_first_refusal` takes nothing that follows an op which it refuses, if that
// op follows one which it accepts.
#pragma once

#include "transforms/placement/Legalizer.h"

namespace tac {

/// Follows such a device through the ops of a module, in their order.
class FirstRefusalTracker {
public:
  /// None unless a refused op comes before this one.
  std::optional<Refusal> whyStopped(tfl::Operator op) const;

  void pass(tfl::Operator op, bool isAccepted);
  /// For an op that may be accepted or refused, depending on the rewrites that are chosen. The
  /// device is assumed to get as far as it could under any of them.
  void passUndecided(tfl::Operator op);

private:
  tfl::Operator stopBefore(tfl::Operator op) const;
  bool hasStarted(tfl::Operator op) const;

  /// The tensors that follow an op which the device accepts, each with any refused op between.
  llvm::DenseMap<mlir::Value, tfl::Operator> reached;
};

/// Visits each op of the function that follows a stop of the device, as the ops are written.
void forEachStoppedOp(mlir::func::FuncOp function, int device, const Legalizer &legalizer,
                      const tfl::Subgraphs &subgraphs, const PlacementSettings &settings,
                      llvm::function_ref<void(tfl::Operator, const Refusal &)> visit);

} // namespace tac
