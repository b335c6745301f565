#pragma once

#include "transforms/placement/Problem.h"

namespace tac {

/// Says whether a device runs an op, as it is written or after a rewrite.
class Judge {
public:
  /// Without `subgraphs`, no tensor counts as sized at run time.
  Judge(const PlacementSettings &settings, const tfl::Subgraphs *subgraphs);

  /// None if the device accepts the op, and the ops that expand its constants.
  std::optional<Refusal> whyNot(tfl::Operator op, int device) const;

  /// Whether a constraint on the kind of this new op keeps it off the device.
  bool isRuledOut(tfl::Operator op, int device) const;

  /// The rewrite of `ops`, with any new op that the device refuses restated in turn. Null unless
  /// the device accepts all that results.
  std::unique_ptr<Restatement> restateFor(int device, const Rewrite &rewrite,
                                          llvm::ArrayRef<tfl::Operator> ops) const;

  /// Rewrites the op in place where the device wants or needs that. True if it accepts the outcome.
  bool legalize(int device, tfl::Operator op) const { return legalize(device, op, {}); }
  /// From now on, `legalize` leaves each op its precision.
  void keepTypes() { keepsTypes = true; }

  /// Whether the size of an operand or result depends on the values of the input.
  bool hasRunTimeSizes(tfl::Operator op) const;

  /// Whether the rewrite has any chance of lifting that refusal.
  static bool mayHelp(const Rewrite &rewrite, const Refusal &refusal) {
    return !refusal.isOfType || rewrite.changesTypes || rewrite.changesKinds;
  }

  /// Sets `tac.supported` and `tac.unsupported`, from a reason or none for each device.
  void record(tfl::Operator op, llvm::ArrayRef<std::optional<Refusal>> refusals) const;
  mlir::StringAttr nameOf(int device, mlir::MLIRContext *context) const;

private:
  using Trail = llvm::SmallVector<const Rewrite *, 4>;
  std::unique_ptr<Restatement> restateFor(int device, llvm::ArrayRef<tfl::Operator> ops,
                                          const Trail &trail) const;
  bool legalize(int device, tfl::Operator op, Trail trail) const;

  const PlacementSettings &settings;
  llvm::DenseSet<mlir::Value> sizedAtRunTime;
  bool keepsTypes = false;
  mutable llvm::SmallVector<mlir::StringAttr> names;
};

} // namespace tac
