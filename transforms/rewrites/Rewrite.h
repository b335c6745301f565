// The common interface of all rewrites: built-in patterns, decompositions and those from plugins.
#pragma once

#include "transforms/rewrites/Restatement.h"

namespace tac {

struct Rewrite {
  std::string name;
  /// The builtins that the rewrite may apply to, or empty for all. Listing "custom" or
  /// "stablehlo_composite" asserts that the ops which it replaces have no state.
  llvm::SmallVector<llvm::StringRef, 2> builtins;
  /// Builds the op's replacement. On failure, which means that the rewrite does not apply, whatever
  /// it has built is dropped.
  std::function<mlir::LogicalResult(tfl::Operator op, Restatement &out)> build;
  /// Set if quantized results may differ, or floats round more coarsely. Such a rewrite is off
  /// unless it is asked for.
  bool changesResults = false;
  /// Whether it changes element types, which can help if a device refuses a type.
  bool changesTypes = false;
  /// For a rewrite that also changes tensors between ops: the ops that must change together with
  /// this one, itself included, in their order. Empty where it does not apply.
  std::function<llvm::SmallVector<tfl::Operator>(tfl::Operator op)> group;

  /// An optional filter in addition to `builtins`, such as a check for one custom code.
  std::function<bool(tfl::Operator op)> isFor;
  /// Whether it produces other kinds of op, which a device may accept in a type that it refuses for
  /// the old op.
  bool changesKinds = false;
  /// Whether it exists to save time, and so is weighed for the host too.
  bool isForSpeed = false;

  SizeTracking sizeTracking = SizeTracking::Probed;

  /// Builds the replacement of `ops`, which are one op or its group. Returns null if it does not
  /// apply.
  std::unique_ptr<Restatement> restate(llvm::ArrayRef<tfl::Operator> ops,
                                       const RewriteContext &context,
                                       std::string *whyNot = nullptr) const;
  /// The same, assuming fixed sizes and f32 arithmetic. It also suits rewrites that depend on
  /// neither.
  std::unique_ptr<Restatement> restate(llvm::ArrayRef<tfl::Operator> ops,
                                       std::string *whyNot = nullptr) const {
    return restate(ops, RewriteContext(), whyNot);
  }
  /// Returns each op, or group of ops, under `root` that the rewrite may apply to.
  llvm::SmallVector<llvm::SmallVector<tfl::Operator>, 0> sitesIn(mlir::Operation *root) const;
  /// Applies the rewrite once to each matching op under `root`. Returns true if anything changed.
  bool applyEverywhere(mlir::Operation *root, const RewriteContext &context = {}) const;
  /// Returns the op or its group, to pass to `restate`. Empty if the rewrite is not for this op.
  llvm::SmallVector<tfl::Operator> opsWith(tfl::Operator op) const;
};

/// Whether the op may be rewritten: it has no side effects or control edges, and its shapes are
/// usable.
bool isRestatable(tfl::Operator op);

/// Returns the rewrites that are written in C++. docs/reference/rewrites.md describes each.
llvm::ArrayRef<Rewrite> builtInRewrites();

} // namespace tac
