// Temporarily shows a module as it would be after some rewrites.
#pragma once

#include "transforms/rewrites/Restatement.h"

namespace tac {

/// The ops of a rewrite, with their operands disconnected so that they are not users of the
/// module's tensors. Any number of these can coexist with the ops that they would replace.
class DetachedRewrite {
public:
  explicit DetachedRewrite(std::unique_ptr<Restatement> restatement);

  llvm::ArrayRef<tfl::Operator> oldOps() const { return restatement->oldOps(); }
  /// Returns the ops that replace the old op at that position, except those that expand constants.
  /// Their operands are valid only in a `Preview`.
  llvm::ArrayRef<tfl::Operator> newOps(size_t position) const { return ops[position]; }
  /// Whether any new op reads this tensor of the module.
  bool reads(mlir::Value tensor) const { return inputs.contains(tensor); }

  /// Reconnects the new ops to the module's tensors, so that they can be committed.
  std::unique_ptr<Restatement> attach() &&;

private:
  friend class Preview;

  std::unique_ptr<Restatement> restatement;
  llvm::SmallVector<llvm::SmallVector<tfl::Operator, 2>, 1> ops;
  llvm::SmallPtrSet<mlir::Value, 4> inputs;
  /// Each old result, with its replacement.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>, 1> results;
  /// The disconnected operands and their tensors, for the new ops and for the end markers that hold
  /// the replacement results.
  llvm::SmallVector<std::pair<mlir::OpOperand *, mlir::Value>, 2> inputUses, resultUses;
};

/// Rewires tensors to the producers and users that they would have after the rewrites, until it is
/// destroyed. No op is moved or erased, but the old ops lose their operands and must not be used.
class Preview {
public:
  Preview() = default;
  explicit Preview(const DetachedRewrite &rewrite) { add(rewrite); }
  Preview(const Preview &) = delete;
  Preview &operator=(const Preview &) = delete;
  ~Preview();

  /// No other rewrite in the preview may replace the same op.
  void add(const DetachedRewrite &rewrite);

private:
  void set(mlir::OpOperand &operand, mlir::Value tensor);

  llvm::SmallVector<std::pair<mlir::OpOperand *, mlir::Value>> undoLog;
  llvm::SmallDenseMap<mlir::Value, mlir::Value> replacements;
};

} // namespace tac
