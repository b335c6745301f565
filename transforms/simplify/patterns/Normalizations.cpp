// Shortens the layer normalization that exporters spell out.
#include "transforms/simplify/patterns/Patterns.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "transforms/simplify/ScalarFunctions.h"

using namespace mlir;

namespace tac::simplify {

namespace {

/// Returns the tensor's producer if it is a plain f32 `mul` with no activation and no other user.
tfl::MulOp productIn(Value tensor, Graph &graph) {
  auto product = graph.soleProducer<tfl::MulOp>(tensor);
  return product && isF32(tensor) && fusedBoundsOf(product) == Bounds() ? product : nullptr;
}

/// Returns a plain squared_difference(x, mean) that comes before `op`.
tfl::SquaredDifferenceOp squaresOf(Value x, Value mean, Operation *op, Graph &graph) {
  for (Operation *user : mean.getUsers())
    if (auto squares = dyn_cast<tfl::SquaredDifferenceOp>(user);
        squares && graph.isPlain(squares) && squares->isBeforeInBlock(op) &&
        ((squares.getLhs() == x && squares.getRhs() == mean) ||
         (squares.getLhs() == mean && squares.getRhs() == x)))
      return squares;
  return nullptr;
}

/// Gives `centred` the ranges that follow from those of its squares.
void setRangeFromSquares(Value centred, Value squares) {
  tfl::TensorFacts known = tfl::factsOf(squares);
  tfl::TensorFacts facts = tfl::factsOf(centred);
  Builder builder(centred.getContext());
  auto rootOfLast = [](DenseF32ArrayAttr values) {
    return std::sqrt(std::max(values.asArrayRef().back(), 0.0F));
  };
  facts.min = facts.max = facts.observedRange = nullptr;
  facts.freshMagnitude = nullptr;
  if (known.observedRange) {
    float most = rootOfLast(known.observedRange);
    facts.observedRange = builder.getDenseF32ArrayAttr({-most, most});
  }
  if (known.max && known.max.size() == 1) {
    facts.min = builder.getDenseF32ArrayAttr(-rootOfLast(known.max));
    facts.max = builder.getDenseF32ArrayAttr(rootOfLast(known.max));
  }
  if (known.freshMagnitude)
    facts.freshMagnitude = builder.getFloatAttr(known.freshMagnitude.getType(),
                                                std::sqrt(known.freshMagnitude.getValueAsDouble()));
  tfl::setFacts(centred, facts);
}

/// x * r - m * r -> c * r, and squared_difference(x, m) -> c * c, where c = x - m
///
/// Besides saving an op, this avoids `squared_difference`, whose 8-bit kernel is slow and which has
/// no 16-bit one.
LogicalResult centreOnce(tfl::SubOp op, Graph &graph) {
  tfl::MulOp scaled = productIn(op.getLhs(), graph);
  tfl::MulOp shift = scaled ? productIn(op.getRhs(), graph) : nullptr;
  if (!shift)
    return failure();
  for (unsigned first : {0, 1})
    for (unsigned second : {0, 1}) {
      Value factor = scaled->getOperand(first);
      Value x = scaled->getOperand(1 - first);
      Value mean = shift->getOperand(1 - second);
      tfl::SquaredDifferenceOp squares =
          factor == shift->getOperand(second) ? squaresOf(x, mean, op, graph) : nullptr;
      std::array<Operation *, 3> parts = {scaled, shift, squares};
      if (!squares ||
          !llvm::all_of(parts, [&](Operation *part) { return Graph::mayMerge(op, part); }))
        continue;

      graph.startAt(squares);
      Shape shape = graph.shapeOf(squares);
      Value centred =
          graph.create<tfl::SubOp>(shape, x, x, mean, "NONE", op.getPotScaleInt16Attr());
      setRangeFromSquares(centred, squares);
      Graph::absorb(centred.getDefiningOp(), op);
      Graph::absorb(centred.getDefiningOp(), squares);
      graph.replace(squares, graph.create<tfl::MulOp>(shape, squares, centred, centred, "NONE"));

      graph.startAt(op);
      Value result = graph.create<tfl::MulOp>(graph.shapeOf(op), op, centred, factor,
                                              op.getFusedActivationFunction());
      Graph::absorb(result.getDefiningOp(), scaled);
      Graph::absorb(result.getDefiningOp(), shift);
      graph.replace(op, result);
      return success();
    }
  return failure();
}

} // namespace

void addNormalizationPatterns(Patterns &patterns) { patterns.keepingZeroSigns().add(centreOnce); }

} // namespace tac::simplify
