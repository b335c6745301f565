// Removes arithmetic that changes nothing.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/ops/Elementwise.h"
#include "transforms/simplify/ScalarFunctions.h"
#include "transforms/simplify/StoredConstants.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::simplify {

bool isF32(Value tensor) { return getElementTypeOrSelf(tensor).isF32(); }

/// Replaces the op by an operand, unless the op broadcasts it.
static LogicalResult replaceByOperand(Operation *op, Value operand, Graph &graph) {
  if (tfl::isQuantized(operand) ||
      !areAlwaysEqual(graph.shapeOf(operand), graph.shapeOf(op->getResult(0))))
    return failure();
  return graph.remove(op, operand);
}

/// x + 0, x - 0, x * 1 and x / 1 -> x
static LogicalResult dropNeutralOperand(Operation *op, Graph &graph) {
  double neutral = isa<tfl::AddOp, tfl::SubOp>(op) ? 0 : 1;
  for (unsigned position : {1, 0})
    if ((position == 1 || isa<tfl::AddOp, tfl::MulOp>(op)) &&
        uniformValueOf(op->getOperand(position)) == neutral && fusedBoundsOf(op) == Bounds())
      return replaceByOperand(op, op->getOperand(1 - position), graph);
  return failure();
}

/// select(true, x, y) -> x, and select(false, x, y) -> y
static LogicalResult selectByConstant(Operation *op, Graph &graph) {
  std::optional<double> condition = uniformValueOf(op->getOperand(0));
  return condition ? replaceByOperand(op, op->getOperand(*condition != 0 ? 1 : 2), graph)
                   : failure();
}

/// Returns x if the tensor is -x or 0 - x in float, and nothing else uses it.
static Value negatedIn(Value tensor, Graph &graph) {
  Value input;
  if (auto neg = graph.soleProducer<tfl::NegOp>(tensor))
    input = neg.getInput();
  else if (auto sub = graph.soleProducer<tfl::SubOp>(tensor);
           sub && uniformValueOf(sub.getLhs()) == 0 && fusedBoundsOf(sub) == Bounds())
    input = sub.getRhs();
  return input && isF32(input) && areAlwaysEqual(graph.shapeOf(input), graph.shapeOf(tensor))
             ? input
             : nullptr;
}

/// x + (0 - y) -> x - y
static LogicalResult addNegationToSub(tfl::AddOp op, Graph &graph) {
  for (unsigned position : {1, 0}) {
    Value negated = negatedIn(op->getOperand(position), graph);
    Operation *negation = op->getOperand(position).getDefiningOp();
    if (!negated || !Graph::mayMerge(op, negation))
      continue;
    Value difference =
        graph.create<tfl::SubOp>(graph.shapeOf(op), op, op->getOperand(1 - position), negated,
                                 op.getFusedActivationFunctionAttr(), op.getPotScaleInt16Attr());
    Graph::absorb(difference.getDefiningOp(), negation);
    graph.replace(op, difference);
    return success();
  }
  return failure();
}

void addArithmeticPatterns(Patterns &patterns) {
  patterns.addFor<tfl::MulOp, tfl::DivOp>(dropNeutralOperand);
  patterns.keepingZeroSigns().addFor<tfl::AddOp, tfl::SubOp>(dropNeutralOperand);
  patterns.addFor<tfl::SelectOp, tfl::SelectV2Op>(selectByConstant);
  patterns.keepingZeroSigns().add(addNegationToSub);
}

} // namespace tac::simplify
