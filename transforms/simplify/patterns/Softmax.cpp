// Recognizes a softmax over the last axes where an exporter has spelled it out.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Reduction.h"
#include "transforms/simplify/ScalarFunctions.h"
#include "transforms/simplify/StoredConstants.h"

using namespace mlir;

namespace tac::simplify {

namespace {

class SoftmaxMatcher {
public:
  explicit SoftmaxMatcher(Graph &graph) : graph(graph) {}

  /// Returns the tensor's producer if it is a plain `Op` on f32 with no activation.
  template <typename Op>
  Op take(Value tensor) {
    Op op = graph.producer<Op>(tensor);
    if (!op || !isF32(tensor) || fusedBoundsOf(op) != Bounds())
      return nullptr;
    parts.push_back(op);
    return op;
  }

  /// Matches sum(exp(z)) over the last axes, and returns the `exp`.
  tfl::ExpOp takeTotal(Value total) {
    auto sum = take<tfl::SumOp>(total);
    auto powers = sum && sum.getKeepDims() ? take<tfl::ExpOp>(sum.getInput()) : nullptr;
    if (!powers)
      return nullptr;
    shape = graph.shapeOf(powers);
    std::optional<Axes> axes = axesIn(shape.size(), sum.getAxes());
    if (!axes || axes->empty())
      return nullptr;
    firstAxis = *llvm::min_element(*axes);
    bool areLast = llvm::all_of(llvm::seq(firstAxis, shape.size()),
                                [&](size_t axis) { return llvm::is_contained(*axes, axis); });
    return areLast ? powers : nullptr;
  }

  /// If the tensor is x - m, where m is the same along each row, returns x and m. Such a shift does
  /// not change the softmax.
  std::pair<Value, Value> takeShift(Value logits) {
    auto sub = graph.producer<tfl::SubOp>(logits);
    if (!sub || !areAlwaysEqual(graph.shapeOf(sub.getLhs()), shape))
      return {logits, nullptr};
    Shape shift = paddedTo(shape.size(), graph.shapeOf(sub.getRhs()));
    if (!llvm::all_of(llvm::drop_begin(shift, firstAxis), isAlwaysOne) || !take<tfl::SubOp>(logits))
      return {logits, nullptr};
    return {sub.getLhs(), sub.getRhs()};
  }

  LogicalResult replace(Operation *op, Value logits) {
    Shape rows(ArrayRef(shape).take_front(firstAxis));
    rows.push_back(productOf(ArrayRef(shape).drop_front(firstAxis)));
    bool isReshaped = rows.size() != shape.size();
    // LiteRT's built-in kernel crashes on an empty row, which a resized input could give it.
    if (rows.back().canChange() || (isReshaped && !(canBeStated(rows) && canBeStated(shape))) ||
        !llvm::all_of(parts, [&](Operation *part) { return Graph::mayMerge(op, part); }))
      return failure();
    Value result = graph.create<tfl::SoftmaxOp>(
        rows, op->getResult(0), isReshaped ? graph.reshape(logits, rows) : logits, APFloat(1.0F));
    parts.push_back(op);
    for (Operation *part : parts)
      Graph::absorb(result.getDefiningOp(), part);
    graph.replace(op, isReshaped ? graph.reshape(result, shape) : result);
    return success();
  }

private:
  Graph &graph;
  SmallVector<Operation *> parts;
  Shape shape;
  size_t firstAxis = 0;
};

LogicalResult replaceQuotient(Operation *op, Value powers, Value total, SoftmaxMatcher &matcher) {
  tfl::ExpOp summed = matcher.takeTotal(total);
  if (!summed || summed.getOutput() != powers || !powers.hasNUses(2) ||
      fusedBoundsOf(op) != Bounds())
    return failure();
  return matcher.replace(op, matcher.takeShift(summed.getInput()).first);
}

/// exp(x - m) / sum(exp(x - m)) -> softmax(x)
LogicalResult divisionToSoftmax(tfl::DivOp op, Graph &graph) {
  SoftmaxMatcher matcher(graph);
  return replaceQuotient(op, op.getLhs(), op.getRhs(), matcher);
}

/// exp(x - m) * (1 / sum(exp(x - m))) -> softmax(x)
LogicalResult productToSoftmax(tfl::MulOp op, Graph &graph) {
  for (unsigned position : {1, 0}) {
    SoftmaxMatcher matcher(graph);
    if (auto inverse = matcher.take<tfl::DivOp>(op->getOperand(position));
        inverse && graph.shapeOf(inverse.getLhs()).size() <= 1 &&
        areAlwaysEqual(graph.shapeOf(inverse), graph.shapeOf(inverse.getRhs())) &&
        uniformValueOf(inverse.getLhs()) == 1)
      return replaceQuotient(op, op->getOperand(1 - position), inverse.getRhs(), matcher);
  }
  return failure();
}

/// exp(x - (log(sum(exp(x - m))) + m)) -> softmax(x)
LogicalResult logSumExpToSoftmax(tfl::ExpOp op, Graph &graph) {
  for (unsigned position : {0, 1}) {
    SoftmaxMatcher matcher(graph);
    auto sub = matcher.take<tfl::SubOp>(op.getInput());
    auto add = sub ? matcher.take<tfl::AddOp>(sub.getRhs()) : nullptr;
    auto log = add ? matcher.take<tfl::LogOp>(add->getOperand(position)) : nullptr;
    tfl::ExpOp powers = log ? matcher.takeTotal(log.getInput()) : nullptr;
    if (powers && matcher.takeShift(powers.getInput()) ==
                      std::pair<Value, Value>(sub.getLhs(), add->getOperand(1 - position)))
      return matcher.replace(op, sub.getLhs());
  }
  return failure();
}

} // namespace

void addSoftmaxPatterns(Patterns &patterns) {
  patterns.add(divisionToSoftmax);
  patterns.add(productToSoftmax);
  patterns.add(logSumExpToSoftmax);
}

} // namespace tac::simplify
