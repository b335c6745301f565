// Turns matrix products by constants into `fully_connected`, and removes the reshapes around them.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "transforms/simplify/StoredConstants.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::simplify {

namespace {

/// reshape(fully_connected(reshape(x))) -> fully_connected(x), if the leading axes of x come back
LogicalResult keepLeadingAxes(tfl::ReshapeOp op, Graph &graph) {
  auto dense = graph.soleProducer<tfl::FullyConnectedOp>(op.getInput());
  Value x = dense && dense->getNumResults() == 1 ? reshapedFrom(dense.getInput(), graph) : nullptr;
  if (!x || !reshapedInput(op, graph))
    return failure();
  Shape input = graph.shapeOf(x);
  Shape result = graph.shapeOf(op);
  Shape weights = graph.shapeOf(dense->getOperand(1));
  if (input.size() < 3 || input.size() > 4 || input.size() != result.size() ||
      weights.size() != 2 || productOf(weights).canChange() ||
      !areAlwaysEqual(ArrayRef(input).drop_back(), ArrayRef(result).drop_back()) ||
      input.back().stored != weights.back().stored ||
      !areAlwaysEqual(result.back(), weights.front()))
    return failure();
  graph.modify(dense, [&] {
    dense->setOperand(0, x);
    dense.setKeepNumDims(true);
  });
  graph.replace(op, dense->getResult(0));
  return success();
}

/// batch_matmul(x, constant) -> fully_connected(x, transposed constant)
LogicalResult batchMatMulToFullyConnected(tfl::BatchMatMulOp op, Graph &graph) {
  Value constant = op.getRhs();
  std::optional<StoredConstant> stored = storedConstant(constant);
  // The quantized and hybrid kernels of the two ops round differently.
  if (!stored || op.getAdjX().value_or(false) || !isF32(op.getLhs()) || !isF32(constant) ||
      tfl::isQuantized(stored->source))
    return failure();
  Shape weights = graph.shapeOf(constant);
  size_t rank = graph.shapeOf(op.getLhs()).size();
  if (weights.size() < 2 || weights.size() > rank ||
      !isAlwaysOne(productOf(ArrayRef(weights).drop_back(2))))
    return failure();
  weights.erase(weights.begin(), weights.end() - 2);

  // All products with the constant change together, so that it is still stored once.
  bool isTransposed = op.getAdjY().value_or(false);
  SmallVector<tfl::BatchMatMulOp> products;
  for (Operation *user : constant.getUsers())
    if (auto other = dyn_cast<tfl::BatchMatMulOp>(user);
        other && graph.isPlain(other) && other.getLhs() != constant && isF32(other.getLhs()) &&
        !other.getAdjX().value_or(false) && other.getAdjY().value_or(false) == isTransposed &&
        graph.shapeOf(other.getLhs()).size() >= graph.shapeOf(constant).size())
      products.push_back(other);
  bool isOnlyCopy = constant.hasNUses(products.size()) && !graph.sharesBytes(stored->source) &&
                    (!stored->expander || stored->source.hasOneUse());
  if (products.empty() || !(isTransposed || isOnlyCopy || mayCopy(constant, graph)))
    return failure();
  graph.startAfter(constant.getDefiningOp());
  Value filter = transposeConstant(*stored, weights, isTransposed ? Axes{0, 1} : Axes{1, 0}, graph);
  for (tfl::BatchMatMulOp product : products) {
    graph.startAt(product);
    Shape shape = graph.shapeOf(product);
    graph.replace(product, graph.create<tfl::FullyConnectedOp>(
                               shape, product, /*workspace=*/Type(), product.getLhs(), filter,
                               graph.absent(), "NONE", /*quantized_bias_type=*/nullptr, "DEFAULT",
                               /*keep_num_dims=*/shape.size() > 2,
                               /*asymmetric_quantize_inputs=*/nullptr, /*quant_spec=*/nullptr));
  }
  return success();
}

/// batch_matmul(reshape(x), reshape(y)) -> reshape(batch_matmul(x, y)), if the reshapes only
/// regroup the batch axes
LogicalResult multiplyBeforeReshapes(tfl::BatchMatMulOp op, Graph &graph) {
  SmallVector<Value, 2> sources;
  SmallVector<Shape, 2> batches;
  for (Value operand : op->getOperands()) {
    Value source = operand.hasOneUse() ? reshapedFrom(operand, graph) : nullptr;
    Shape own = source ? graph.shapeOf(source) : Shape();
    Shape given = graph.shapeOf(operand);
    if (own.size() < 2 || own.size() > 4 || given.size() < 2 ||
        !areAlwaysEqual(ArrayRef(own).take_back(2), ArrayRef(given).take_back(2)))
      return failure();
    sources.push_back(source);
    batches.emplace_back(ArrayRef(own).drop_back(2));
  }
  Shape result = graph.shapeOf(op);
  Shape lhs = graph.shapeOf(op.getLhs());
  Shape rhs = graph.shapeOf(op.getRhs());
  if (!areAlwaysEqual(batches[0], batches[1]) || !canBeStated(result) || result.size() < 2 ||
      !areAlwaysEqual(ArrayRef(lhs).drop_back(2), ArrayRef(rhs).drop_back(2)) ||
      getElementTypeOrSelf(op.getLhs()).isF32() != getElementTypeOrSelf(op.getRhs()).isF32())
    return failure();
  llvm::append_range(batches[0], ArrayRef(result).take_back(2));
  graph.modify(op, [&] { op->setOperands(sources); });
  graph.changeLayout(op, batches[0], [&](Value own) { return graph.reshape(own, result); });
  return success();
}

} // namespace

void addProductPatterns(Patterns &patterns) {
  patterns.add(batchMatMulToFullyConnected);
  patterns.add(keepLeadingAxes);
  patterns.add(multiplyBeforeReshapes);
}

} // namespace tac::simplify
