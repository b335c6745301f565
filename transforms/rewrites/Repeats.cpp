// Rewrites of ops that repeat their input.
#include "transforms/rewrites/Patterns.h"

#include "dialect/Constants.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::rewrites {

/// Repeats the tensor by one concatenation for each axis. Returns null if that takes many copies.
static Value concatenateCopies(Value tensor, ArrayRef<int64_t> multiples, Restatement &out) {
  constexpr int64_t kMaxCopies = 32;
  for (auto [axis, copies] : llvm::enumerate(multiples)) {
    if (copies < 1 || copies > kMaxCopies)
      return nullptr;
    if (copies == 1)
      continue;
    Shape shape = out.shapeOf(tensor);
    shape[axis] = shape[axis] * Size{copies};
    tensor = out.create<tfl::ConcatenationOp>(shape, getElementTypeOrSelf(tensor),
                                              SmallVector<Value>(copies, tensor), "NONE", axis);
  }
  return tensor;
}

/// tile(x, multiples) -> concatenation(x, x, ...) along each repeated axis
static LogicalResult tileToConcatenation(tfl::TileOp op, Restatement &out) {
  std::optional<Axes> multiples = tfl::constantIntegers(op.getMultiples());
  if (!multiples || multiples->size() != out.shapeOf(op.getInput()).size() || !isMovable(op) ||
      getElementTypeOrSelf(op.getInput()) != getElementTypeOrSelf(op.getType()))
    return failure();
  Value result = concatenateCopies(op.getInput(), *multiples, out);
  if (!result || result == op.getInput())
    return failure();
  out.replace(op, result);
  return success();
}

/// broadcast_to(x, shape) -> tile(x, multiples), at rank 4 or below
LogicalResult broadcastToTile(tfl::BroadcastToOp op, Restatement &out) {
  Shape wide = out.shapeOf(op);
  Shape narrow = paddedTo(wide.size(), out.shapeOf(op.getInput()));
  if (!tfl::isConstant(op.getShape()) || narrow.size() != wide.size() || !isMovable(op) ||
      getElementTypeOrSelf(op.getInput()) != getElementTypeOrSelf(op.getType()))
    return failure();
  if (productOf(narrow).canChange() || productOf(wide).canChange())
    return out.decline(kReliesOnSize.str());
  // Merge neighbouring axes that are both repeated or both kept, from the innermost on.
  for (size_t axis = wide.size(); axis-- > 1 && wide.size() > kCommonRank;) {
    Size both = narrow[axis - 1] * narrow[axis];
    if (both.stored != 1 && both != wide[axis - 1] * wide[axis])
      continue;
    for (Shape *shape : {&narrow, &wide}) {
      (*shape)[axis - 1] = (*shape)[axis - 1] * (*shape)[axis];
      shape->erase(shape->begin() + axis);
    }
  }
  if (wide.size() > kCommonRank || wide == narrow)
    return failure();
  Axes multiples;
  for (auto [size, own] : llvm::zip_equal(wide, narrow))
    multiples.push_back(size.stored / own.stored);
  Value input = out.inShape(op.getInput(), narrow);
  // There is no 16-bit kernel for `tile`.
  Value result = tfl::elementOf(op.getType()) == tfl::Element::I16
                     ? concatenateCopies(input, multiples, out)
                     : out.create<tfl::TileOp>(wide, getElementTypeOrSelf(input), input,
                                               out.integers(multiples));
  if (!result)
    return failure();
  out.replace(op, result);
  return success();
}

// broadcast_to_tile: It needs fixed sizes.
// tile_to_concatenation: For up to 32 copies along an axis.
std::vector<Rewrite> repeatRewrites() {
  return {rewriteOf("broadcast_to_tile", broadcastToTile),
          rewriteOf("tile_to_concatenation", tileToConcatenation)};
}

} // namespace tac::rewrites
