// Lowers tensors of rank above 4 to rank 4. Ops that only move elements can work on any shape that
// keeps the elements in order, so each connected group of such ops is rewritten together, with
// rank-4 tensors between them.
#include "transforms/rewrites/Patterns.h"

#include "dialect/Constants.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tac::rewrites {

namespace {

bool isHigh(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  return type && std::cmp_greater(type.getRank(), kCommonRank);
}

/// reshape, squeeze or expand_dims(x) -> reshape(x), to rank 4 if only the group reads it
template <typename Op>
LogicalResult collapseReshape(Op op, Restatement &out) {
  Value result = op.getOutput();
  if (!llvm::all_of(op->getOperands().drop_front(), tfl::isConstant))
    return failure();
  Shape shape = out.shapeOf(result);
  if (isHigh(result) && out.isInterior(result) && out.oldOps().size() > 1)
    shape = {{}, {}, productOf(ArrayRef(shape).drop_back()), shape.back()};
  out.replace(result, out.reshape(op.getInput(), shape));
  return success();
}

/// A run of axes that are adjacent both before and after a transpose, and so can be merged.
struct Run {
  Size size;
  /// The run's position in the result.
  size_t place;
};

/// The runs in the order of the input. Axes of size 1 are left out.
std::optional<SmallVector<Run, 6>> runsOf(const Shape &shape, ArrayRef<int64_t> permutation) {
  SmallVector<std::optional<size_t>, 6> places(shape.size());
  size_t place = 0;
  for (int64_t source : permutation) {
    std::optional<size_t> axis = axisIn(shape.size(), source);
    if (!axis || places[*axis])
      return std::nullopt;
    places[*axis] = shape[*axis] == Size() ? place : place++;
  }
  SmallVector<Run, 6> runs;
  size_t next = 0;
  for (auto [size, own] : llvm::zip_equal(shape, places)) {
    if (!own)
      return std::nullopt;
    if (size == Size())
      continue;
    if (runs.empty() || *own != next)
      runs.push_back({{}, *own});
    runs.back().size = runs.back().size * size;
    next = *own + 1;
  }
  return runs;
}

Value transpose(Value tensor, const Shape &shape, ArrayRef<int64_t> permutation, Restatement &out) {
  Shape result = llvm::map_to_vector<6>(permutation, [&](int64_t axis) { return shape[axis]; });
  Value input = out.inShape(tensor, shape);
  return out.create<tfl::TransposeOp>(result, getElementTypeOrSelf(tensor), input,
                                      out.integers(permutation));
}

Size sizeOf(ArrayRef<Run> runs) {
  return productOf(llvm::map_to_vector(runs, [](const Run &run) { return run.size; }));
}

/// transpose(x) -> transposes of rank 4, between reshapes
LogicalResult collapseTranspose(tfl::TransposeOp op, Restatement &out) {
  Value tensor = op.getInput();
  auto permutation = tfl::constantIntegers(op.getPerm());
  auto found = permutation ? runsOf(out.shapeOf(tensor), *permutation) : std::nullopt;
  if (!found)
    return failure();
  SmallVector<Run, 6> runs = *found;
  auto byPlace = [](const Run &a, const Run &b) { return a.place < b.place; };
  // While there are more than four runs, a rank-4 transpose moves the next run into place, where it
  // merges with those already placed.
  for (; runs.size() > kCommonRank;) {
    size_t settled = llvm::min_element(runs, byPlace) == runs.begin() ? 1 : 0;
    size_t moved = std::min_element(runs.begin() + settled, runs.end(), byPlace) - runs.begin();
    ArrayRef<Run> all = runs;
    if (moved > settled)
      tensor =
          transpose(tensor,
                    {sizeOf(all.take_front(settled)), sizeOf(all.slice(settled, moved - settled)),
                     runs[moved].size, sizeOf(all.drop_front(moved + 1))},
                    {0, 2, 1, 3}, out);
    std::rotate(runs.begin() + settled, runs.begin() + moved, runs.begin() + moved + 1);
    if (settled == 1) {
      runs[0].size = runs[0].size * runs[1].size;
      runs.erase(runs.begin() + 1);
    }
  }
  auto first = static_cast<int64_t>(kCommonRank - runs.size());
  auto order = llvm::to_vector(llvm::seq<int64_t>(kCommonRank));
  std::sort(order.begin() + first, order.end(),
            [&](int64_t a, int64_t b) { return byPlace(runs[a - first], runs[b - first]); });
  Shape shape = llvm::map_to_vector<6>(runs, [](const Run &run) { return run.size; });
  out.replace(op, transpose(tensor, paddedTo(kCommonRank, shape), order, out));
  return success();
}

const Rewrite &opPatterns() {
  static const Rewrite patterns = rewriteOf(
      "collapse_to_rank_4", collapseReshape<tfl::ReshapeOp>, collapseReshape<tfl::SqueezeOp>,
      collapseReshape<tfl::ExpandDimsOp>, collapseTranspose, packToConcatenation,
      collapseConcatenation, collapseSlice, stridedSliceToSlice, splitToSlices, splitVToSlices,
      unpackToSlices, broadcastToTile);
  return patterns;
}

bool isCollapsible(Operation *op) {
  auto runnable = dyn_cast<tfl::Operator>(op);
  return runnable && llvm::is_contained(opPatterns().builtins, runnable.getBuiltinName());
}

/// Whether the tensor has a high rank and only collapsible ops touch it, so its shape may change.
bool isFree(Value tensor) {
  Operation *producer = tensor.getDefiningOp();
  return isHigh(tensor) && producer && isCollapsible(producer) &&
         llvm::all_of(tensor.getUsers(), [&](Operation *user) {
           return isCollapsible(user) && user->getBlock() == producer->getBlock();
         });
}

/// Returns the ops that are connected to this one by such tensors. They must be rewritten together.
SmallVector<tfl::Operator> highRankGroup(tfl::Operator op) {
  auto tensorsOf = [](Operation *member) {
    SmallVector<Value> tensors(member->getOperands());
    llvm::append_range(tensors, member->getResults());
    return tensors;
  };
  if (!isCollapsible(op) || llvm::none_of(tensorsOf(op), isHigh))
    return {};
  llvm::SetVector<Operation *> members;
  members.insert(op);
  for (size_t next = 0; next < members.size(); ++next)
    for (Value tensor : tensorsOf(members[next]))
      if (isFree(tensor)) {
        members.insert(tensor.getDefiningOp());
        members.insert_range(tensor.getUsers());
      }
  // A lone reshape would be rewritten to itself.
  if (members.size() == 1 && isa<tfl::ReshapeOp, tfl::SqueezeOp, tfl::ExpandDimsOp>(*op))
    return {};
  auto ops = llvm::map_to_vector(members, llvm::CastTo<tfl::Operator>);
  llvm::sort(ops, [](tfl::Operator a, tfl::Operator b) { return a->isBeforeInBlock(b); });
  return SmallVector<tfl::Operator>(ops.begin(), ops.end());
}

} // namespace

// collapse_to_rank_4: Transposes, packs, joins, slices and broadcasts above rank 4 are lowered too.
// Ops that pass such a tensor between them change together.
std::vector<Rewrite> collapseRewrites() {
  Rewrite rewrite = opPatterns();
  rewrite.build = [](tfl::Operator op, Restatement &out) {
    return isMovable(op->getResult(0)) ? opPatterns().build(op, out) : failure();
  };
  rewrite.group = highRankGroup;
  return {rewrite};
}

} // namespace tac::rewrites
