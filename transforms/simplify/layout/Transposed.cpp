// The layout in which every tensor is transposed by one permutation.
#include "transforms/simplify/layout/Layout.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Reduction.h"
#include "transforms/simplify/StoredConstants.h"
#include "transforms/simplify/patterns/Patterns.h"

using namespace mlir;

namespace tac::simplify {

namespace {

/// The highest rank that every transpose kernel takes.
constexpr size_t kHighestRank = 6;

/// Whether the op's index operands each have the same number of entries for every axis.
bool hasListsByAxis(Operation *op) {
  if (auto slice = dyn_cast<tfl::StridedSliceOp>(op))
    return (slice.getEllipsisMask() | slice.getNewAxisMask() | slice.getShrinkAxisMask()) == 0;
  return isa<tfl::PadOp, tfl::PadV2Op, tfl::MirrorPadOp, tfl::SliceOp, tfl::TileOp>(op);
}

/// Returns the operand that names the axes along which the op works, or null.
OpOperand *axesOperandOf(Operation *op) {
  if (isa<tfl::SplitOp, tfl::SplitVOp>(op))
    return &op->getOpOperand(isa<tfl::SplitOp>(op) ? 0 : 2);
  bool hasOne = isExactReduction(op) ||
                isa<tfl::ArgMaxOp, tfl::ArgMinOp, tfl::CumsumOp, tfl::ReverseV2Op>(op);
  return hasOne ? &op->getOpOperand(1) : nullptr;
}

bool isResize(Operation *op) {
  // The quantized bilinear kernel rounds along one axis first.
  return op->getNumOperands() == 2 &&
         (isa<tfl::ResizeNearestNeighborOp>(op) ||
          (isa<tfl::ResizeBilinearOp>(op) && isF32(op->getOperand(0))));
}

bool isIndex(OpOperand &use) {
  // The condition of a `select` is laid out like its data.
  return !isa<tfl::SelectOp, tfl::SelectV2Op>(use.getOwner()) &&
         cast<tfl::Operator>(use.getOwner()).getFacts().operandRole(use.getOperandNumber()) ==
             tfl::Role::Index;
}

class Transposed : public Layout {
public:
  Transposed(Axes permutation, Graph &graph)
      : permutation(std::move(permutation)), inverse(inverseOf(this->permutation)),
        rank(inverse.size()), graph(graph) {}

  llvm::hash_code hash() const override { return llvm::hash_combine_range(permutation); }

  bool canMove(Operation *op) override {
    if (isElementwise(op, graph) || isa<tfl::ConcatenationOp>(op))
      return canMoveWithConstants(op) && roundsAlikeWhenMoved(op, /*changesOrder=*/true, graph);
    OpOperand *axes = axesOperandOf(op);
    if (!axes && !hasListsByAxis(op) && !worksOnRows(op) && !isResize(op))
      return false;
    OpOperand &input = op->getOpOperand(isa<tfl::SplitOp>(op) ? 1 : 0);
    if (!follows(input) || !isMovable(input.get()))
      return false;
    if (axes)
      return canMoveAlong(op, axes->get());
    if (!follows(op->getOpResult(0)))
      return false;
    if (worksOnRows(op))
      return permutation.back() + 1 == std::ssize(permutation);
    if (isResize(op))
      return permutation == Axes{0, 2, 1, 3} &&
             tfl::constantIntegers(op->getOperand(1)).value_or(Axes()).size() == 2;
    return llvm::all_of(op->getOpOperands().drop_front(), [&](OpOperand &use) {
      if (!isIndex(use))
        return !follows(use);
      size_t entries = isa<tfl::SliceOp, tfl::StridedSliceOp, tfl::TileOp>(op) ? 1 : 2;
      return tfl::constantIntegers(use.get()).value_or(Axes()).size() == entries * rank;
    });
  }

  bool follows(OpOperand &use) override {
    return !tfl::isConstant(use.get()) && !isIndex(use) && hasRank(use.get());
  }
  bool follows(OpResult result) override { return hasRank(result); }

  Value sourceOf(Value tensor) override {
    Operation *op = tensor.getDefiningOp();
    return permutationOf(op, graph) ? op->getOperand(0) : nullptr;
  }

  Axes arrangementOf(Value tensor, Value root, bool isMoved) override {
    Axes own = permutationOf(tensor == root ? nullptr : tensor.getDefiningOp(), graph)
                   .value_or(permuted(permutation, inverse));
    return isMoved ? permuted(own, permutation) : own;
  }

  std::optional<double> elementsCopied(Value root, const Axes &arrangement) override {
    Shape shape = graph.shapeOf(root);
    if (keepsOrder(shape, arrangement) && canBeStated(shape))
      return std::nullopt;
    return tfl::elementCount(root);
  }

  bool attracts(Value root) override { return isResultOfLayer(root); }

  Shape movedShapeOf(Value tensor) override { return permuted(graph.shapeOf(tensor), permutation); }
  Value convert(Value tensor) override { return graph.transpose(tensor, permutation); }
  Value restore(Value moved, const Shape &) override { return graph.transpose(moved, inverse); }
  void merge(Operation *op) override {
    if (isa<tfl::TransposeOp>(op))
      std::ignore = mergeTransposes(op, graph);
  }

  void adapt(Operation *op) override {
    if (auto join = dyn_cast<tfl::ConcatenationOp>(op))
      join.setAxis(inverse[axisIn(rank, join.getAxisAttr().getInt()).value_or(0)]);
    if (auto slice = dyn_cast<tfl::StridedSliceOp>(op)) {
      slice.setBeginMask(permutedMask(slice.getBeginMask()));
      slice.setEndMask(permutedMask(slice.getEndMask()));
    }
    for (OpOperand &use : op->getOpOperands()) {
      Value constant = use.get();
      if (!tfl::isConstant(constant) || !isa<TensorType>(constant.getType()))
        continue;
      if (isIndex(use))
        adaptIndices(use);
      else if (std::optional<StoredConstant> stored = storedConstant(constant);
               stored && !isScalar(constant))
        use.set(transposeConstant(*stored, paddedTo(rank, graph.shapeOf(constant)), permutation,
                                  graph));
    }
  }

private:
  bool hasRank(Value tensor) const {
    return std::cmp_equal(tfl::rankOf(tensor).value_or(-1), rank);
  }
  bool isScalar(Value tensor) { return isAlwaysOne(productOf(graph.shapeOf(tensor))); }

  bool canMoveWithConstants(Operation *op) {
    if (!follows(op->getOpResult(0)) || !isMovable(op->getResult(0)))
      return false;
    if (auto join = dyn_cast<tfl::ConcatenationOp>(op);
        join && !axisIn(rank, join.getAxisAttr().getInt()))
      return false;
    return llvm::all_of(op->getOpOperands(), [&](OpOperand &use) {
      Value operand = use.get();
      Shape shape = paddedTo(rank, graph.shapeOf(operand));
      if (shape.size() != rank)
        return false;
      // Accelerators take the slopes of a `prelu` along the last axis only.
      if (isa<tfl::PReluOp>(op) && use.getOperandNumber() == 1 &&
          !isAlwaysOne(productOf(ArrayRef<Size>(permuted(shape, permutation)).drop_back())))
        return false;
      if (!tfl::isConstant(operand))
        return follows(use) ? isMovable(operand) : isScalar(operand);
      return isScalar(operand) || (storedConstant(operand) &&
                                   (keepsOrder(shape, permutation) || mayCopy(operand, graph)));
    });
  }

  bool canMoveAlong(Operation *op, Value operand) {
    std::optional<Axes> axes = axesIn(rank, operand);
    if (!axes || (axes->size() != 1 && !isExactReduction(op)))
      return false;
    if (follows(op->getOpResult(0)))
      return true;
    // A result that lacks those axes is the same in both layouts if the others keep their order.
    return llvm::is_sorted(llvm::filter_to_vector(
        permutation, [&](int64_t axis) { return !llvm::is_contained(*axes, axis); }));
  }

  void adaptIndices(OpOperand &use) {
    Operation *op = use.getOwner();
    Axes values = tfl::constantIntegers(use.get()).value_or(Axes());
    Axes changed;
    if (&use == axesOperandOf(op)) {
      changed = permuted(inverse, axesIn(rank, use.get()).value_or(Axes()));
      llvm::sort(changed);
    } else if (isResize(op)) {
      changed = {values[1], values[0]};
    } else if (hasListsByAxis(op)) {
      size_t entries = values.size() / rank;
      for (int64_t axis : permutation)
        llvm::append_range(changed, ArrayRef(values).slice(axis * entries, entries));
    } else {
      return;
    }
    use.set(graph.integers(changed, tfl::storedShape(use.get())));
  }

  uint32_t permutedMask(uint32_t mask) const {
    uint32_t result = 0;
    for (auto [position, axis] : llvm::enumerate(permutation))
      result |= (mask >> axis & 1) << position;
    return result;
  }

  Axes permutation, inverse;
  size_t rank;
  Graph &graph;
};

} // namespace

std::unique_ptr<Layout> transposedLayout(Operation *op, bool isInverse, Graph &graph) {
  std::optional<Axes> permutation = permutationOf(op, graph);
  if (!permutation || permutation->size() > kHighestRank || llvm::is_sorted(*permutation))
    return nullptr;
  return std::make_unique<Transposed>(isInverse ? inverseOf(*permutation) : *permutation, graph);
}

} // namespace tac::simplify
