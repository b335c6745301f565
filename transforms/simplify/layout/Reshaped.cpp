// The layout in which tensors of one shape have another. If both shapes end in the same size, it
// also covers tensors that differ from them only in that last size, as around a `fully_connected`.
#include "transforms/simplify/layout/Layout.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "transforms/simplify/StoredConstants.h"
#include "transforms/simplify/patterns/Patterns.h"

using namespace mlir;

namespace tac::simplify {

namespace {

/// Returns the input of a plain reshape to a constant shape, and null for any other op.
Value inputOfReshape(Operation *op, Graph &graph) {
  bool isOne = isa_and_nonnull<tfl::ReshapeOp, tfl::SqueezeOp, tfl::ExpandDimsOp>(op) &&
               llvm::all_of(op->getOperands().drop_front(), tfl::isConstant) && graph.isPlain(op);
  return isOne ? reshapedInput(op, graph) : nullptr;
}

Axes keyOf(ArrayRef<Size> shape) {
  Axes key;
  for (Size size : shape)
    key.append({size.stored, static_cast<int64_t>(size.symbol)});
  return key;
}

/// Returns the shape in which a constant that broadcasts to `from` gives the same values in `to`.
std::optional<Axes> broadcastShapeIn(const Shape &to, const Shape &from, const Shape &constant) {
  // Split `from` into runs of axes along which the constant varies, and along which it repeats.
  Shape runs;
  SmallVector<bool> varies;
  for (auto [size, own] : llvm::zip(from, paddedTo(from.size(), constant))) {
    if (isAlwaysOne(size))
      continue;
    if (varies.empty() || varies.back() != (own.stored != 1)) {
      runs.emplace_back();
      varies.push_back(own.stored != 1);
    }
    runs.back() = runs.back() * size;
  }
  std::optional<SmallVector<size_t, 6>> groups = groupAxes(to, runs);
  if (!groups)
    return std::nullopt;
  Axes shape;
  for (auto [size, group] : llvm::zip_equal(to, *groups))
    shape.push_back(varies[group] ? size.stored : 1);
  return llvm::product_of(shape) == productOf(constant).stored ? std::optional(shape)
                                                               : std::nullopt;
}

class Reshaped : public Layout {
public:
  Reshaped(Shape from, Shape to, Graph &graph)
      : from(std::move(from)), to(std::move(to)),
        keepsRows(areAlwaysEqual(this->from.back(), this->to.back())), graph(graph) {}

  llvm::hash_code hash() const override {
    auto hashOf = [&](ArrayRef<Size> shape) {
      return llvm::hash_combine_range(keyOf(shape.drop_back(keepsRows ? 1 : 0)));
    };
    return llvm::hash_combine(keepsRows, hashOf(from), hashOf(to));
  }

  bool canMove(Operation *op) override {
    bool isDense = isa<tfl::FullyConnectedOp>(op);
    bool isPointwise = !isa<tfl::PReluOp>(op) && isElementwise(op, graph);
    if (op->getNumResults() != 1 ||
        !(isDense || isPointwise || worksOnRows(op) || isExactReduction(op)) ||
        !isCovered(op->getResult(0)))
      return false;
    if (isExactReduction(op))
      return keepDimsFor(op).has_value();
    if (isPointwise)
      return roundsAlikeWhenMoved(op, /*changesOrder=*/false, graph) &&
             llvm::any_of(op->getOpOperands(), [&](OpOperand &use) { return follows(use); }) &&
             llvm::all_of(op->getOpOperands(), [&](OpOperand &use) {
               if (follows(use))
                 return isCovered(use.get());
               return broadcastsAsItIs(use) ||
                      (storedConstant(use.get()) && constantShapeFor(use).has_value());
             });
    Value input = op->getOperand(0);
    return keepsRows && !tfl::isConstant(input) && isCovered(input) &&
           (!isDense || (to.size() > 1 && areAlwaysEqual(graph.shapeOf(input).back(),
                                                         graph.shapeOf(op->getOperand(1)).back())));
  }

  bool follows(OpOperand &use) override {
    Operation *op = use.getOwner();
    if (tfl::isConstant(use.get()) || isExactReduction(op))
      return false;
    return isa<tfl::FullyConnectedOp>(op) ? use.getOperandNumber() == 0 : !broadcastsAsItIs(use);
  }
  bool follows(OpResult) override { return true; }

  Value sourceOf(Value tensor) override { return inputOfReshape(tensor.getDefiningOp(), graph); }
  Axes arrangementOf(Value tensor, Value, bool isMoved) override {
    return keyOf(isMoved ? movedShapeOf(tensor) : graph.shapeOf(tensor));
  }
  std::optional<double> elementsCopied(Value, const Axes &) override { return 0; }
  bool attracts(Value root) override {
    return isResultOfLayer(root) || root.getDefiningOp<tfl::TransposeOp>();
  }

  Shape movedShapeOf(Value tensor) override {
    Shape shape = to;
    if (keepsRows)
      shape.back() = graph.shapeOf(tensor).back();
    return shape;
  }
  Value convert(Value tensor) override { return graph.reshape(tensor, movedShapeOf(tensor)); }
  Value restore(Value moved, const Shape &shape) override { return graph.reshape(moved, shape); }
  void merge(Operation *op) override {
    if (inputOfReshape(op, graph))
      std::ignore = simplifyReshape(op, graph);
  }

  void adapt(Operation *op) override {
    if (auto dense = dyn_cast<tfl::FullyConnectedOp>(op))
      return dense.setKeepNumDims(to.size() > 2);
    if (isExactReduction(op))
      return op->setAttr("keep_dims", graph.rewriter().getBoolAttr(keepDimsFor(op) == true));
    for (OpOperand &use : op->getOpOperands())
      if (std::optional<StoredConstant> stored = storedConstant(use.get());
          stored && !broadcastsAsItIs(use))
        use.set(reshapeConstant(*stored, constantShapeFor(use).value_or(Axes()), graph));
  }

private:
  bool isCovered(Value tensor) {
    Shape shape = graph.shapeOf(tensor);
    size_t free = keepsRows ? 1 : 0;
    return shape.size() == from.size() &&
           areAlwaysEqual(ArrayRef(shape).drop_back(free), ArrayRef(from).drop_back(free)) &&
           canBeStated(shape) && canBeStated(movedShapeOf(tensor)) && isMovable(tensor);
  }

  /// Whether the operand is a scalar, or a vector along rows that stay.
  bool broadcastsAsItIs(OpOperand &use) {
    if (!use.getOwner()->hasTrait<tfl::trait::Broadcasts>())
      return false;
    Shape shape = graph.shapeOf(use.get());
    return shape.size() <= 1 &&
           (isAlwaysOne(productOf(shape)) || (keepsRows && tfl::isConstant(use.get())));
  }

  std::optional<Axes> constantShapeFor(OpOperand &use) {
    Value result = use.getOwner()->getResult(0);
    return broadcastShapeIn(movedShapeOf(result), graph.shapeOf(result), graph.shapeOf(use.get()));
  }

  /// Returns the `keep_dims` under which a reduction gives its result in this layout.
  std::optional<bool> keepDimsFor(Operation *op) {
    Shape input = graph.shapeOf(op->getOperand(0));
    std::optional<Axes> axes = axesIn(input.size(), op->getOperand(1));
    if (!axes)
      return std::nullopt;
    for (bool keepsDims : {true, false}) {
      Shape shape;
      for (auto [axis, size] : llvm::enumerate(input))
        if (bool isReduced = llvm::is_contained(*axes, axis); !isReduced || keepsDims)
          shape.push_back(isReduced ? Size() : size);
      if (areAlwaysEqual(shape, movedShapeOf(op->getResult(0))))
        return keepsDims;
    }
    return std::nullopt;
  }

  Shape from, to;
  bool keepsRows;
  Graph &graph;
};

} // namespace

std::unique_ptr<Layout> reshapedLayout(Operation *op, bool isInverse, Graph &graph) {
  Value input = inputOfReshape(op, graph);
  if (!input || tfl::isConstant(input))
    return nullptr;
  Shape from = graph.shapeOf(input);
  Shape to = graph.shapeOf(op->getResult(0));
  if (isInverse)
    std::swap(from, to);
  // Fewer devices and kernels take a rank above 4.
  if (from.empty() || to.empty() || to.size() > std::max<size_t>(from.size(), 4) ||
      areAlwaysEqual(from, to) || !areAlwaysEqual(productOf(from), productOf(to)))
    return nullptr;
  return std::make_unique<Reshaped>(std::move(from), std::move(to), graph);
}

} // namespace tac::simplify
