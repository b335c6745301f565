#pragma once

#include "transforms/placement/Problem.h"

namespace tac {

/// Says whether a device runs an op, as it is written or after a rewrite.
class Legalizer {
public:
  /// Without `subgraphs`, no tensor counts as sized at run time, and no input as resizable. With
  /// them, they must outlive it.
  Legalizer(const PlacementSettings &settings, const tfl::Subgraphs *subgraphs);

  /// None if the device accepts the op, and the ops that expand its constants.
  /// `subgraph` is for an op that a rewrite only proposes.
  std::optional<Refusal> whyNot(tfl::Operator op, int device,
                                tfl::NeighbourQueries *queries = nullptr,
                                mlir::Block *subgraph = nullptr) const;
  /// False if `whyNot` never depends on the ops around an op of this builtin.
  bool looksAtNeighbours(llvm::StringRef builtin, int device) const;

  /// Whether a constraint on the kind of this new op keeps it off the device.
  bool isRuledOut(tfl::Operator op, int device) const;

  /// The rewrite of `ops`, with any new op that the device refuses restated in turn. Null unless
  /// the device accepts all that results.
  std::unique_ptr<Restatement> rewriteForDevice(int device, const Rewrite &rewrite,
                                                llvm::ArrayRef<tfl::Operator> ops) const;

  /// Likewise, as if no input could be resized. It is only for advice, and must not be committed.
  std::unique_ptr<Restatement> rewriteForFixedSizes(int device, const Rewrite &rewrite,
                                                    llvm::ArrayRef<tfl::Operator> ops) const;

  /// Rewrites the op in place where the device wants or needs that. True if it accepts the outcome.
  bool legalize(int device, tfl::Operator op) const;
  /// From now on, `legalize` leaves each op its precision.
  void keepTypes() { keepsTypes = true; }

  /// From now on, `rewriteForDevice` lets a new op pass if the rule that refuses it looked at its
  /// neighbours. The caller must judge it again in a `Preview`.
  void deferNeighbourRules() { defersNeighbourRules = true; }

  /// Lets tensors that are apart from the module have the sizes of those that they stand for. The
  /// map must outlive this object.
  void setStandIns(const llvm::DenseMap<mlir::Value, mlir::Value> &originals);

  /// Whether the size of an operand or result depends on the values of the input.
  bool hasRunTimeSizes(tfl::Operator op) const;

  /// Whether resizing an input can change the size of an operand or result.
  bool canBeResized(tfl::Operator op) const { return resizing().canChangeAround(op); }

  /// Whether the rewrite has any chance of lifting that refusal.
  static bool mayHelp(const Rewrite &rewrite, const Refusal &refusal) {
    return !refusal.isOfType || rewrite.changesTypes || rewrite.changesKinds;
  }

  /// Sets `tac.supported` and `tac.unsupported`, from a reason or none for each device.
  void record(tfl::Operator op, llvm::ArrayRef<std::optional<Refusal>> refusals) const;
  mlir::StringAttr nameOf(int device, mlir::MLIRContext *context) const;

private:
  /// The rewrites that are under way, the outermost first, and the subgraph of its ops.
  struct RewriteStack {
    llvm::SmallVector<const Rewrite *, 4> rewrites;
    mlir::Block *subgraph;
    /// Of the ops that are being restated.
    RewriteContext context;
  };
  RewriteStack startStack(int device, tfl::Operator op, const tfl::Resizing &sizes) const;
  /// Tells the analysis of resizing about the stand-ins that the op uses. It fails if a rank can
  /// change.
  mlir::LogicalResult describeStandIns(tfl::Operator op) const;
  /// The analysis runs when it is first needed.
  const tfl::Resizing &resizing() const;
  std::unique_ptr<Restatement> rewriteForDevice(int device, llvm::ArrayRef<tfl::Operator> ops,
                                                const RewriteStack &stack) const;
  bool legalize(int device, tfl::Operator op, RewriteStack stack) const;
  bool mayAccept(int device, tfl::Operator op, const RewriteStack &stack) const;

  const PlacementSettings &settings;
  const tfl::Subgraphs *subgraphs;
  llvm::DenseSet<mlir::Value> sizedAtRunTime;
  mutable std::optional<tfl::Resizing> resizingAnalysis;
  /// By device.
  llvm::SmallVector<bool> expansionsLookAtNeighbours;
  const llvm::DenseMap<mlir::Value, mlir::Value> *standIns = nullptr;
  bool keepsTypes = false;
  bool defersNeighbourRules = false;
  mutable llvm::SmallVector<mlir::StringAttr> names;
};

} // namespace tac
