// Rewrites between reshapes, concatenations, splits and pads.
#include "transforms/rewrites/Patterns.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace tac::rewrites {

/// squeeze(x) -> reshape(x, shape without those axes)
static LogicalResult squeezeToReshape(tfl::SqueezeOp op, Restatement &out) {
  Shape input = out.shapeOf(op.getInput());
  ArrayAttr listed = op.getSqueezeDimsAttr();
  bool dropsAllOnes = !listed || listed.empty();
  if (!isMovable(op.getInput()) || (dropsAllOnes && productOf(input).canChange()))
    return failure();
  auto isDropped =
      llvm::map_to_vector(input, [&](Size size) { return dropsAllOnes && size.stored == 1; });
  for (Attribute stated : dropsAllOnes ? ArrayRef<Attribute>() : listed.getValue()) {
    std::optional<size_t> axis = axisIn(input.size(), cast<IntegerAttr>(stated).getInt());
    if (!axis)
      return failure();
    isDropped[*axis] = true;
  }
  Shape shape;
  for (auto [size, dropped] : llvm::zip_equal(input, isDropped))
    if (!dropped)
      shape.push_back(size);
  out.replace(op, out.reshape(op.getInput(), shape));
  return success();
}

/// expand_dims(x, axis) -> reshape(x, shape with a 1 at that axis)
static LogicalResult expandDimsToReshape(tfl::ExpandDimsOp op, Restatement &out) {
  Shape shape = out.shapeOf(op.getInput());
  std::optional<size_t> axis = axisIn(shape.size() + 1, op.getDim());
  if (!axis || !isMovable(op.getInput()))
    return failure();
  shape.insert(shape.begin() + *axis, Size());
  out.replace(op, out.reshape(op.getInput(), shape));
  return success();
}

/// Returns an equivalent shape with a rank from `leastRank` to 4, and the new index of `axis`.
static std::pair<Shape, size_t> viewAlong(ArrayRef<Size> shape, size_t axis, size_t leastRank) {
  if (shape.size() > kCommonRank)
    return {
        {{}, productOf(shape.take_front(axis)), shape[axis], productOf(shape.drop_front(axis + 1))},
        2};
  Shape padded = paddedTo(leastRank, shape);
  return {padded, axis + padded.size() - shape.size()};
}

/// Builds a pack or a concatenation as a concatenation of a rank from `leastRank` to 4.
template <typename Op>
static LogicalResult concatenate(Op op, StringRef activation, size_t leastRank, Restatement &out) {
  Value result = op.getOutput();
  Type element = getElementTypeOrSelf(result);
  size_t rank = out.shapeOf(result).size();
  bool packs = std::is_same_v<Op, tfl::PackOp>;
  std::optional<size_t> axis = axisIn(rank, op.getAxisAttr().getInt());
  if (!axis || !isMovable(result) || op.getValues().empty())
    return failure();

  SmallVector<Value> parts;
  std::pair<Shape, size_t> whole;
  Size length{0};
  for (Value operand : op.getValues()) {
    Shape shape = out.shapeOf(operand);
    if (shape.size() + packs != rank || (packs && getElementTypeOrSelf(operand) != element))
      return failure();
    // Concatenating on the axis after a pack's new axis gives the same element order.
    if (*axis == shape.size())
      shape.emplace_back();
    whole = viewAlong(shape, *axis, leastRank);
    parts.push_back(out.inShape(operand, whole.first));
    length = {length.stored + shape[*axis].stored, length.isDynamic || shape[*axis].isDynamic,
              packs ? shape[*axis].symbol : out.shapeOf(result)[*axis].symbol};
  }
  auto &[shape, along] = whole;
  shape[along] = length;
  out.replace(result, out.create<tfl::ConcatenationOp>(shape, element, parts, activation, along));
  return success();
}

/// pack(x, y, ...) -> reshape(concatenation(x, y, ...))
LogicalResult packToConcatenation(tfl::PackOp op, Restatement &out) {
  return concatenate(op, "NONE", /*leastRank=*/0, out);
}

/// concatenation(x, ...) -> reshape(concatenation(reshape(x), ...)), at rank 4 or below
LogicalResult collapseConcatenation(tfl::ConcatenationOp op, Restatement &out) {
  return concatenate(op, op.getFusedActivationFunction(), /*leastRank=*/0, out);
}

/// concatenation(x, ...) -> reshape(concatenation(reshape(x), ...)), from below rank 4 to rank 4
static LogicalResult concatenationToRank4(tfl::ConcatenationOp op, Restatement &out) {
  if (out.shapeOf(op).size() >= kCommonRank)
    return failure();
  return concatenate(op, op.getFusedActivationFunction(), kCommonRank, out);
}

/// concatenation(a, b, c, d, ...) -> concatenation(concatenation(a, b), concatenation(c, d), ...)
static LogicalResult concatenationInGroups(tfl::ConcatenationOp op, Restatement &out) {
  constexpr size_t kLeastParts = 4;
  Shape shape = out.shapeOf(op);
  Type element = getElementTypeOrSelf(op.getType());
  std::optional<size_t> axis = axisIn(shape.size(), op.getAxisAttr().getInt());
  auto values = llvm::to_vector(op.getValues());
  if (!axis || values.size() < kLeastParts || !isMovable(op) ||
      llvm::any_of(values, [&](Value part) { return out.shapeOf(part).size() != shape.size(); }))
    return failure();
  if (shape[*axis].canChange())
    return out.decline(kReliesOnSize.str());
  // The square root makes the longest list of operands as short as it can be.
  auto groupSize = static_cast<size_t>(std::ceil(std::sqrt(values.size())));
  SmallVector<Value> groups;
  for (size_t start = 0; start < values.size(); start += groupSize) {
    ArrayRef<Value> parts = ArrayRef(values).drop_front(start).take_front(groupSize);
    Shape joined = shape;
    joined[*axis] = {0};
    for (Value part : parts)
      joined[*axis].stored += out.shapeOf(part)[*axis].stored;
    groups.push_back(parts.size() == 1
                         ? parts.front()
                         : out.create<tfl::ConcatenationOp>(joined, element, parts, "NONE", *axis));
  }
  out.replace(op, out.addLike(op, groups, shape, element));
  return success();
}

/// unpack(x) -> reshape(part) for each part of split(x)
static LogicalResult unpackToSplit(tfl::UnpackOp op, Restatement &out) {
  Value input = op.getInput();
  std::optional<size_t> axis = axisIn(out.shapeOf(input).size(), op.getAxisAttr().getInt());
  int64_t count = op->getNumResults();
  // The split kernel does not support booleans.
  if (!axis || !isMovable(input) || getElementTypeOrSelf(input).isInteger(1) ||
      out.shapeOf(input)[*axis] != Size{count})
    return failure();
  auto [shape, along] = viewAlong(out.shapeOf(input), *axis, 0);
  Value whole = out.inShape(input, shape);
  shape[along] = {};
  Value splitAxis = out.splat(static_cast<double>(along), {}, out.attributes().getI32Type());
  ValueRange parts = out.createWithResults<tfl::SplitOp>(
      SmallVector<Shape, 0>(count, shape), SmallVector<Type>(count, getElementTypeOrSelf(input)),
      splitAxis, whole, count);
  for (auto [result, part] : llvm::zip_equal(op.getOutputs(), parts))
    out.replace(result, part);
  return success();
}

static bool fillsWithZero(tfl::PadV2Op op) {
  Value fill = op.getFill();
  if (!fill || isa<NoneType>(fill.getType()))
    return true;
  std::optional<std::vector<double>> stored = tfl::storedNumbers(fill, 1);
  tfl::Affine affine = tfl::affineOf(op.getType());
  auto zero = static_cast<double>(affine.zeroPoints.empty() ? 0 : affine.zeroPoints.front());
  return stored && stored->front() == zero && std::signbit(stored->front()) == std::signbit(zero);
}

/// padv2(x, padding, 0) -> pad(x, padding)
static LogicalResult padV2ToPad(tfl::PadV2Op op, Restatement &out) {
  if (!fillsWithZero(op))
    return failure();
  out.replace(op, out.create<tfl::PadOp>(out.shapeOf(op), getElementTypeOrSelf(op.getType()),
                                         op.getInput(), op.getPadding(), /*fill=*/Value()));
  return success();
}

// concatenation_in_groups: For n parts, from 4 up, along an axis of fixed size. Each group has
// about sqrt(n) parts.
std::vector<Rewrite> layoutRewrites() {
  return {
      rewriteOf("squeeze_to_reshape", squeezeToReshape),
      rewriteOf("expand_dims_to_reshape", expandDimsToReshape),
      rewriteOf("pack_to_concatenation", packToConcatenation),
      rewriteOf("concatenation_to_rank_4", concatenationToRank4),
      rewriteOf("concatenation_in_groups", concatenationInGroups),
      rewriteOf("unpack_to_split", unpackToSplit),
      rewriteOf("padv2_to_pad", padV2ToPad),
  };
}

} // namespace tac::rewrites
