// Shows a module as it would be after some rewrites, and then puts it back.
#pragma once

#include "transforms/rewrites/Restatement.h"

namespace tac {

/// The ops of a rewrite, cut off from the module so that no tensor there counts them as readers.
/// Any number can exist beside each other, and beside the ops that they would replace.
class DetachedRewrite {
public:
  explicit DetachedRewrite(std::unique_ptr<Restatement> restatement);

  llvm::ArrayRef<tfl::Operator> oldOps() const { return restatement->oldOps(); }
  /// Those that stand for the old op at that position, without the ops that expand constants. Their
  /// operands are valid only in a `Preview`.
  llvm::ArrayRef<tfl::Operator> newOps(size_t position) const { return ops[position]; }
  /// Whether any new op reads this tensor of the module.
  bool reads(mlir::Value tensor) const { return inputs.contains(tensor); }

  /// Joins the new ops to the module's tensors again, for them to be committed.
  std::unique_ptr<Restatement> attach() &&;

private:
  friend class Preview;

  std::unique_ptr<Restatement> restatement;
  llvm::SmallVector<llvm::SmallVector<tfl::Operator, 2>, 1> ops;
  llvm::SmallPtrSet<mlir::Value, 4> inputs;
  /// Each old result, with its replacement.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>, 1> results;
  /// The operands that were cut, with their tensors: those of new ops, and the restatement's own.
  llvm::SmallVector<std::pair<mlir::OpOperand *, mlir::Value>, 2> inputUses, resultUses;
};

/// While it lives, tensors have the producers and readers that they would have after the rewrites.
/// No op is moved or erased, but the old ops have no operands and must not be looked at.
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
