// Leaves broadcasting to the ops that do it anyway.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layout.h"
#include "transforms/simplify/StoredConstants.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::simplify {

bool isElementwise(Operation *op, Graph &graph) {
  // `select` matches a vector condition with the first axis, which is no broadcast.
  return op->hasTrait<tfl::trait::Elementwise>() ||
         (isa<tfl::SelectOp>(op) && llvm::all_of(op->getOperands(), [&](Value operand) {
            return areAlwaysEqual(graph.shapeOf(operand), graph.shapeOf(op->getResult(0)));
          }));
}

bool roundsAlikeWhenMoved(Operation *op, bool changesOrder, Graph &graph) {
  if (!op->hasTrait<tfl::trait::RoundsByPosition>() || !tfl::isQuantized(op->getResult(0)))
    return true;
  // Without a broadcast, the kernel has one loop over all elements. Their order does not matter if
  // they fill whole vectors.
  constexpr int64_t kVectorLength = 16;
  Shape result = graph.shapeOf(op->getResult(0));
  Shape fixed = llvm::filter_to_vector<6>(result, [](Size size) { return !size.canChange(); });
  return (!changesOrder || productOf(fixed).stored % kVectorLength == 0) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           Shape own = paddedTo(result.size(), graph.shapeOf(operand));
           return areAlwaysEqual(own, result) || isAlwaysOne(productOf(own));
         });
}

/// Gives the op these operands if its kernels then compute the same result.
static LogicalResult tryOperands(Operation *op, ValueRange operands, Graph &graph) {
  auto shapesOf = [&](ValueRange tensors) {
    return llvm::map_to_vector<3>(tensors, [&](Value tensor) { return graph.shapeOf(tensor); });
  };
  Shape result = broadcastOf(shapesOf(operands));
  bool isWide = op->hasTrait<tfl::trait::BroadcastsAtRank6>() && isF32(op->getResult(0));
  if (llvm::equal(operands, op->getOperands()) || result.size() > (isWide ? 6 : 4) ||
      llvm::any_of(operands, tfl::isQuantized) ||
      !areAlwaysEqual(result, broadcastOf(shapesOf(op->getOperands()))))
    return failure();
  graph.modify(op, [&] { op->setOperands(operands); });
  return success();
}

static Value broadcastFrom(Value tensor, Graph &graph) {
  auto op = graph.producer<tfl::BroadcastToOp>(tensor);
  return op && getElementTypeOrSelf(op.getInput()) == getElementTypeOrSelf(tensor) ? op.getInput()
                                                                                   : tensor;
}

/// add(x, broadcast_to(y)) -> add(x, y)
static LogicalResult dropBroadcast(Operation *op, Graph &graph) {
  auto narrow =
      llvm::map_to_vector<3>(op->getOperands(), [&](Value v) { return broadcastFrom(v, graph); });
  if (llvm::equal(narrow, op->getOperands()))
    return failure();
  if (succeeded(tryOperands(op, narrow, graph)))
    return success();
  for (auto [position, operand] : llvm::enumerate(narrow)) {
    SmallVector<Value, 3> operands(op->getOperands());
    operands[position] = operand;
    if (succeeded(tryOperands(op, operands, graph)))
      return success();
  }
  return failure();
}

/// add(x, reshape(y)) -> add(x, y), if the reshape only drops leading axes of size 1
static LogicalResult dropLeadingReshape(Operation *op, Graph &graph) {
  for (auto [position, operand] : llvm::enumerate(op->getOperands())) {
    Value source = reshapedFrom(operand, graph);
    if (!source)
      continue;
    Shape shape = graph.shapeOf(source);
    SmallVector<Value, 3> operands(op->getOperands());
    operands[position] = source;
    if (areAlwaysEqual(shape, paddedTo(shape.size(), graph.shapeOf(operand))) &&
        succeeded(tryOperands(op, operands, graph)))
      return success();
  }
  return failure();
}

/// f(broadcast_to(x), scalars) -> broadcast_to(f(x, scalars))
static LogicalResult computeBeforeBroadcast(Operation *op, Graph &graph) {
  auto isScalar = [&](Value operand) {
    return tfl::isConstant(operand) && graph.shapeOf(operand).empty();
  };
  auto others = llvm::filter_to_vector(op->getOperands(), std::not_fn(isScalar));
  auto wide = others.size() == 1 ? graph.soleProducer<tfl::BroadcastToOp>(others[0]) : nullptr;
  if (!wide)
    return failure();
  Value result = op->getResult(0);
  if (tfl::isQuantized(wide) || tfl::isQuantized(result) || !isMovable(result))
    return failure();
  Operation *copy = graph.rewriter().clone(*op);
  graph.modify(copy, [&] { copy->replaceUsesOfWith(wide, wide.getInput()); });
  graph.makeTemporary(copy->getResult(0), graph.shapeOf(wide.getInput()), result);
  graph.replace(op, graph.create<tfl::BroadcastToOp>(graph.shapeOf(result), result,
                                                     copy->getResult(0), wide.getShape()));
  return success();
}

/// broadcast_to(constant of equal values) -> broadcast_to(scalar)
static LogicalResult shrinkUniformConstant(tfl::BroadcastToOp op, Graph &graph) {
  std::optional<double> value = uniformValueOf(op.getInput());
  if (!value || tfl::elementCount(op.getInput()) == 1 || tfl::isQuantized(op.getInput()) ||
      getElementTypeOrSelf(op.getInput()).isInteger(64))
    return failure();
  graph.setOperand(op, 0, createConstant(*value, {}, getElementTypeOrSelf(op.getInput()), graph));
  return success();
}

void addBroadcastPatterns(Patterns &patterns) {
  patterns.addForTrait<tfl::trait::Broadcasts>(dropBroadcast);
  patterns.addForTrait<tfl::trait::Broadcasts>(dropLeadingReshape);
  patterns.addForTrait<tfl::trait::Elementwise>(computeBeforeBroadcast);
  patterns.add(shrinkUniformConstant);
}

} // namespace tac::simplify
