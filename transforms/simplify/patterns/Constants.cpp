// Constant folding. It never makes the file larger, so a broadcast, or arithmetic on fp16, sparse,
// quantized or shared weights, stays an op.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/TensorFacts.h"
#include "transforms/simplify/StoredConstants.h"
#include "transforms/simplify/shapes/OpInference.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::simplify {

namespace {

/// Larger constants are only reshaped and transposed, which needs no arithmetic.
constexpr size_t kMaxEvaluated = 1 << 20;

/// LiteRT computes some ops on constants ahead of time, and a body cannot return such a result.
bool feedsResultOfBody(Value tensor, Graph &graph) {
  return llvm::any_of(tensor.getUsers(), [&](Operation *user) {
    return !graph.isEntry(user->getParentOp()) && llvm::any_of(user->getResults(), isReturned) &&
           llvm::all_of(user->getOperands(),
                        [&](Value other) { return other == tensor || tfl::isConstant(other); });
  });
}

bool mayBecomeConstant(Value result, ArrayRef<int64_t> shape, Graph &graph) {
  return ShapedType::isStaticShape(shape) && !llvm::is_contained(shape, 0) && !isReturned(result) &&
         !isDequantizedAndReturned(result) && !feedsResultOfBody(result, graph) &&
         (cast<TensorType>(result.getType()).getShape() == shape || !Graph::isPinned(result));
}

void replaceByConstants(Operation *op, ValueRange constants, Graph &graph) {
  for (auto [result, constant] : llvm::zip_equal(op->getResults(), constants))
    if (StringAttr name = tfl::describeTensor(result).name)
      tfl::rename(constant, name);
  SmallVector<Value> operands(op->getOperands());
  graph.rewriter().replaceAllOpUsesWith(op, constants);
  graph.rewriter().eraseOp(op);
  graph.eraseUnused(operands);
}

/// reshape(constant) or transpose(constant) -> constant, in its stored type
LogicalResult rearrangeConstant(Operation *op, ArrayRef<int64_t> shape, Graph &graph) {
  std::optional<Axes> permutation = permutationOf(op, graph);
  Value input = permutation ? op->getOperand(0) : reshapedInput(op, graph);
  std::optional<StoredConstant> stored = input ? storedConstant(input) : std::nullopt;
  if (!stored || getElementTypeOrSelf(input) != getElementTypeOrSelf(op->getResult(0)) ||
      stored->data.getNumElements() != llvm::product_of(shape))
    return failure();
  Shape own = graph.shapeOf(input);
  if (permutation && !keepsOrder(own, *permutation) && !mayCopy(input, graph))
    return failure();
  replaceByConstants(op,
                     permutation ? transposeConstant(*stored, own, *permutation, graph)
                                 : reshapeConstant(*stored, shape, graph),
                     graph);
  return success();
}

/// If the op only moves the elements of constants that are all stored in one way, returns one.
std::optional<StoredConstant> commonStorageOf(tfl::Operator op) {
  if (op.getQuantizationSpec().rule != tfl::ScaleRule::Moves || isExactReduction(op))
    return std::nullopt;
  std::optional<StoredConstant> common;
  for (auto [position, operand] : llvm::enumerate(op->getOperands())) {
    if (op.getFacts().operandRole(position) == tfl::Role::Index)
      continue;
    std::optional<StoredConstant> own = storedConstant(operand);
    if (!own || getElementTypeOrSelf(operand) != getElementTypeOrSelf(op->getResult(0)) ||
        (common && getElementTypeOrSelf(own->source) != getElementTypeOrSelf(common->source)))
      return std::nullopt;
    common = own;
  }
  return common;
}

LogicalResult readOperands(tfl::Operator op, bool readsStored,
                           MutableArrayRef<shapes::TensorInfo> infos) {
  for (auto [position, operand, info] : llvm::enumerate(op->getOperands(), infos)) {
    bool isIndex = op.getFacts().operandRole(position) == tfl::Role::Index;
    if (!isa<TensorType>(operand.getType()) || (isIndex && info.hasAllValues()))
      continue;
    if (tfl::isQuantized(operand) && !readsStored)
      return failure();
    auto values =
        readsStored && !isIndex
            ? tfl::storedNumbers(tfl::constantSource(operand)->getResult(0), kMaxEvaluated)
            : realValuesOf(operand, kMaxEvaluated);
    // A double does not hold every 64-bit integer.
    auto isRounded = [](double value) { return std::abs(value) >= 0x1p53; };
    if (!values || !info.isStatic() || std::ssize(*values) != llvm::product_of(*info.shape) ||
        (getElementTypeOrSelf(operand).isInteger(64) && llvm::any_of(*values, isRounded)))
      return failure();
    info.values = std::move(*values);
  }
  return success();
}

/// op(constants) -> constants
LogicalResult evaluate(tfl::Operator op, ArrayRef<shapes::Shape> resultShapes,
                       MutableArrayRef<shapes::TensorInfo> operands, Graph &graph) {
  std::optional<StoredConstant> storage = commonStorageOf(op);
  auto elementOf = [&](Value result) {
    return getElementTypeOrSelf(storage ? storage->source : result);
  };
  double growth = 0;
  for (Value operand : op->getOperands())
    growth -= bytesFreedBy(operand, graph);
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), resultShapes)) {
    std::optional<tfl::Element> element = tfl::elementOf(elementOf(result));
    double count = llvm::product_of(shape, 1.0);
    if (!element || count > kMaxEvaluated)
      return failure();
    growth += count * tfl::bitWidth(*element) / 8;
  }
  if (growth > kBytesOfAnOp || failed(readOperands(op, storage.has_value(), operands)))
    return failure();

  SmallVector<std::vector<double>, 1> values;
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), resultShapes)) {
    values.push_back(storage ? shapes::inferMovedValues(result, shape, operands)
                             : shapes::inferValues(result, {shape}, operands));
    if (values.back().empty() ||
        llvm::any_of(values.back(), [](double v) { return std::isnan(v); }))
      return failure();
  }
  SmallVector<Value, 1> constants;
  for (auto [result, shape, own] : llvm::zip_equal(op->getResults(), resultShapes, values)) {
    Value constant = createConstant(own, shape, elementOf(result), graph);
    constants.push_back(storage ? expandLike(*storage, constant, graph) : constant);
  }
  replaceByConstants(op, constants, graph);
  return success();
}

} // namespace

LogicalResult foldConstant(Operation *operation, Graph &graph) {
  auto op = cast<tfl::Operator>(operation);
  if (op->getNumOperands() == 0 || !llvm::all_of(op->getOperands(), tfl::isConstant))
    return failure();
  auto operands = llvm::map_to_vector<3>(op->getOperands(), shapes::TensorInfo::statedFor);
  SmallVector<shapes::Shape, 1> resultShapes = shapes::inferResultShapes(op, operands).shapes;
  if (resultShapes.size() != op->getNumResults())
    return failure();
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), resultShapes))
    if (!mayBecomeConstant(result, shape, graph))
      return failure();
  if (resultShapes.size() == 1 && succeeded(rearrangeConstant(op, resultShapes.front(), graph)))
    return success();
  return evaluate(op, resultShapes, operands, graph);
}

LogicalResult replaceByIntegers(Operation *op, ArrayRef<std::vector<double>> values, Graph &graph) {
  for (Value result : op->getResults())
    if (!mayBecomeConstant(result, cast<TensorType>(result.getType()).getShape(), graph))
      return failure();
  SmallVector<Value, 1> constants;
  for (auto [result, own] : llvm::zip_equal(op->getResults(), values))
    constants.push_back(
        createConstant(own, tfl::storedShape(result), getElementTypeOrSelf(result), graph));
  replaceByConstants(op, constants, graph);
  return success();
}

void addConstantPatterns(Patterns &patterns) {
  patterns.addForTrait<tfl::Operator::Trait>(foldConstant);
}

} // namespace tac::simplify
