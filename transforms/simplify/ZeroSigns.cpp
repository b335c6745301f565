#include "transforms/simplify/ZeroSigns.h"

#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layers.h"
#include "transforms/simplify/StoredConstants.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::simplify {

/// Whether -0 and +0 in this operand give results that differ by more than the sign of a zero.
static bool showsSign(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (isa<tfl::DivOp, tfl::FloorDivOp>(op))
    return operand.getOperandNumber() == 1;
  if (auto power = dyn_cast<tfl::PowOp>(op))
    return operand.getOperandNumber() == 0 && uniformValueOf(power.getRhs()).value_or(-1) < 0;
  return isa<tfl::Atan2Op, tfl::RsqrtOp, tfl::BitcastOp>(op);
}

/// Whether the op's result is the same for -0 and +0 in its operands.
static bool hidesSign(Operation *op) {
  using namespace tfl;
  if (isa<AbsOp, SquareOp, SquaredDifferenceOp, ExpOp, LogOp, CosOp, LogisticOp, SoftmaxOp,
          LogSoftmaxOp>(op))
    return true;
  if (isa<MulOp>(op))
    return op->getOperand(0) == op->getOperand(1);
  return isa<AddOp, SubOp, MaximumOp>(op) && llvm::any_of(op->getOperands(), [&](Value operand) {
           double value = uniformValueOf(operand).value_or(0);
           return isa<MaximumOp>(op) ? value > 0 : value != 0;
         });
}

/// A sum of products starts from +0 or from its bias, and so no kernel promises a zero's sign.
static bool sumsProducts(Operation *op) {
  auto layer = dyn_cast<tfl::Operator>(op);
  return layer && layer.getFacts().work != tfl::Work::None;
}

DenseSet<Value> tensorsWhoseZeroSignMatters(const tfl::Subgraphs &subgraphs) {
  DenseSet<Value> found;
  SmallVector<Value> pending;
  auto add = [&](Value tensor) {
    if (isa<FloatType>(getElementTypeOrSelf(tensor)) && found.insert(tensor).second)
      pending.push_back(tensor);
  };
  for (func::FuncOp function : subgraphs.inFileOrder())
    for (tfl::Operator op : function.getOps<tfl::Operator>())
      for (OpOperand &operand : op->getOpOperands())
        if (showsSign(operand))
          add(operand.get());

  // Any operand of a call may become any argument of its bodies, and so may a loop's results.
  auto addSourcesOf = [&](Operation *op) {
    llvm::for_each(op->getOperands(), add);
    for (func::FuncOp body : subgraphs.bodiesOf(op))
      llvm::for_each(body.front().getTerminator()->getOperands(), add);
  };
  while (!pending.empty()) {
    Value tensor = pending.pop_back_val();
    if (Operation *op = tensor.getDefiningOp(); !op)
      llvm::for_each(
          subgraphs.callersOf(cast<func::FuncOp>(tensor.getParentBlock()->getParentOp())),
          addSourcesOf);
    else if (!hidesSign(op) && !sumsProducts(op))
      addSourcesOf(op);
  }
  return found;
}

} // namespace tac::simplify
