// The one interface through which ops are restated in other ops, wherever the rewrite comes from.
#pragma once

#include "transforms/rewrites/Restatement.h"

namespace tac {

struct Rewrite {
  std::string name;
  /// The builtins that it may apply to; all of them if this is empty. To list "custom" or
  /// "stablehlo_composite" is to vouch that the ops which it replaces have no state.
  llvm::SmallVector<llvm::StringRef, 2> builtins;
  /// Builds the op's replacement. On failure, which means that the rewrite does not apply, whatever
  /// it has built is dropped.
  std::function<mlir::LogicalResult(tfl::Operator op, Restatement &out)> build;
  /// Set if quantized results may differ. Such a rewrite is off unless it is asked for.
  bool changesResults = false;
  /// Unless it is set, the rewrite cannot help where a device refuses an element type.
  bool changesTypes = false;
  /// For a rewrite that also changes tensors between ops: the ops that must change together with
  /// this one, itself included, in their order. Empty where it does not apply.
  std::function<llvm::SmallVector<tfl::Operator>(tfl::Operator op)> group;

  /// Narrows `builtins`, to one custom code, say.
  std::function<bool(tfl::Operator op)> isFor;
  /// Set if it gives ops of other kinds, whose rules may take a type that the old op's refuses.
  bool changesKinds = false;

  SizeTracking sizeTracking = SizeTracking::Probed;

  /// Null if the rewrite does not apply to `ops`, which are one op or its group.
  std::unique_ptr<Restatement> restate(llvm::ArrayRef<tfl::Operator> ops,
                                       const RewriteContext &context,
                                       std::string *whyNot = nullptr) const;
  /// For fixed sizes and f32 arithmetic, or for a rewrite that relies on neither.
  std::unique_ptr<Restatement> restate(llvm::ArrayRef<tfl::Operator> ops,
                                       std::string *whyNot = nullptr) const {
    return restate(ops, RewriteContext(), whyNot);
  }
  /// Each op under `root` that it is for, or each group.
  llvm::SmallVector<llvm::SmallVector<tfl::Operator>, 0> sitesIn(mlir::Operation *root) const;
  /// Rewrites each op under `root` that it applies to, once. True if there was any.
  bool applyEverywhere(mlir::Operation *root, const RewriteContext &context = {}) const;
  /// What `restate` takes for this op. Empty if the rewrite is not for it.
  llvm::SmallVector<tfl::Operator> opsWith(tfl::Operator op) const;
};

/// False for an op with effects, with a place in the order that others rely on, or with a shape
/// that is not usable.
bool isRestatable(tfl::Operator op);

/// Those that are written in C++. docs/rewrites.md describes each.
llvm::ArrayRef<Rewrite> builtInRewrites();

} // namespace tac
