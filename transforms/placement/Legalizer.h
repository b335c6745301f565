#pragma once

#include "transforms/placement/Problem.h"

namespace tac {

/// Checks whether an op is legal on a device, as written or after a rewrite.
class Legalizer {
public:
  /// `subgraphs` must outlive this object. If it is null, no tensor counts as sized at run time,
  /// and no input as resizable.
  Legalizer(const PlacementSettings &settings, const tfl::Subgraphs *subgraphs);

  /// Returns why the device refuses the op or an op that expands its constants, or nullopt if it is
  /// legal. For an op of an uncommitted rewrite, `subgraph` is the block that it would go into.
  std::optional<Refusal> whyNot(tfl::Operator op, int device,
                                tfl::NeighbourQueries *queries = nullptr,
                                mlir::Block *subgraph = nullptr) const;
  /// Each is a device, and the builtin of an op that it has refused.
  using Refused = llvm::SmallVector<std::pair<int, llvm::StringRef>, 2>;
  /// Calls `work`, and returns the refusals that `whyNot` has found in that time.
  Refused refusedDuring(llvm::function_ref<void()> work) const;
  /// False if `whyNot` never depends on the ops around an op of this builtin.
  bool looksAtNeighbours(llvm::StringRef builtin, int device) const;

  /// Whether the device accepts the op or a rewrite of it, or might among other neighbours.
  bool mayRun(tfl::Operator op, int device) const;
  /// Whether the op, on this accelerator, must have a form that the host runs too. HostKernels.h
  /// gives the reason.
  bool keepsToHost(tfl::Operator op, int device) const;
  /// Whether that rule lets the op take the number format of `copy` on the device.
  bool mayConvert(tfl::Operator op, tfl::Operator copy, int device) const;
  /// Returns the host's refusal of the op, worded as an accelerator's.
  std::optional<Refusal> whyNotHost(tfl::Operator op) const;

  /// Whether a constraint on the kind of this new op keeps it off the device.
  bool isRuledOut(tfl::Operator op, int device) const;

  /// Builds the rewrite of `ops`, and recursively rewrites any new op that the device refuses.
  /// Returns null unless all the resulting ops are legal.
  std::unique_ptr<Restatement> rewriteForDevice(int device, const Rewrite &rewrite,
                                                llvm::ArrayRef<tfl::Operator> ops) const;

  /// Likewise, as if no input could be resized. It is only for advice, and must not be committed.
  std::unique_ptr<Restatement> rewriteForFixedSizes(int device, const Rewrite &rewrite,
                                                    llvm::ArrayRef<tfl::Operator> ops) const;

  /// Rewrites the op in place if the device prefers or needs that. Returns true if the result is
  /// legal.
  bool legalize(int device, tfl::Operator op) const;
  /// Stops `legalize` from changing an op's precision.
  void keepTypes() { keepsTypes = true; }

  /// Makes `rewriteForDevice` allow a new op whose refusal depends on its neighbours. The caller
  /// must check that op's legality again in a `Preview`.
  void deferNeighbourRules() { defersNeighbourRules = true; }

  /// Maps tensors outside the module to the originals whose sizes they share. The map must outlive
  /// this object.
  void setStandIns(const llvm::DenseMap<mlir::Value, mlir::Value> &originals);

  /// Whether the size of an operand or result depends on the values of the input.
  bool hasRunTimeSizes(tfl::Operator op) const;

  /// Whether resizing an input can change the size of an operand or result.
  bool canBeResized(tfl::Operator op) const { return resizing().canChangeAround(op); }

  /// Whether the rewrite has any chance of lifting that refusal.
  static bool mayHelp(const Rewrite &rewrite, const Refusal &refusal) {
    return !refusal.isOfType || rewrite.changesTypes || rewrite.changesKinds;
  }

  /// Sets `tac.supported` and `tac.unsupported`. `refusals` has one entry for each device.
  void record(tfl::Operator op, llvm::ArrayRef<std::optional<Refusal>> refusals) const;
  mlir::StringAttr nameOf(int device, mlir::MLIRContext *context) const;

private:
  /// The rewrites in progress, outermost first, and the subgraph that their ops belong to.
  struct RewriteStack {
    llvm::SmallVector<const Rewrite *, 4> rewrites;
    mlir::Block *subgraph;
    /// The context of the ops that are being rewritten.
    RewriteContext context;
    /// Whether the host must accept the new ops too.
    bool keepsToHost;
  };
  RewriteStack startStack(int device, tfl::Operator op, const tfl::Resizing &sizes) const;
  /// Registers the op's stand-in tensors with the resizing analysis. Fails if a rank can change.
  mlir::LogicalResult describeStandIns(tfl::Operator op) const;
  /// Returns the resizing analysis, which runs on first use.
  const tfl::Resizing &resizing() const;
  std::unique_ptr<Restatement> rewriteForDevice(int device, llvm::ArrayRef<tfl::Operator> ops,
                                                const RewriteStack &stack) const;
  bool legalize(int device, tfl::Operator op, RewriteStack stack) const;
  bool mayAccept(int device, tfl::Operator op, const RewriteStack &stack) const;

  const PlacementSettings &settings;
  const tfl::Subgraphs *subgraphs;
  llvm::DenseSet<mlir::Value> sizedAtRunTime;
  mutable std::optional<tfl::Resizing> resizingAnalysis;
  /// Indexed by device.
  llvm::SmallVector<bool> expansionsLookAtNeighbours;
  const llvm::DenseMap<mlir::Value, mlir::Value> *standIns = nullptr;
  bool keepsTypes = false;
  bool defersNeighbourRules = false;
  mutable llvm::SmallVector<mlir::StringAttr> names;
  mutable Refused *refusedLog = nullptr;
};

} // namespace tac
