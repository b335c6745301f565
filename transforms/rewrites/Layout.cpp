// Reshapes, joins and pads in terms of each other.
#include "transforms/rewrites/BuiltIns.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace tac::rewrites {

bool isMovable(Value tensor) {
  using enum tfl::Element;
  std::optional<tfl::Element> element = tfl::elementOf(tensor.getType());
  return llvm::is_contained({F32, I8, U8, I16, I32, I64, Bool}, element) &&
         tfl::granularityOf(tensor) <= tfl::Granularity::PerTensor &&
         !(element == I16 && tfl::firstNonZeroZeroPoint(tensor));
}

/// For each axis of a squeeze's or an expand_dims's result, the axis of its input; -1 for a new
/// one.
static std::optional<SmallVector<int64_t>> keptAxes(tfl::Operator op, const Shape &input) {
  auto axes = llvm::to_vector(llvm::seq<int64_t>(std::ssize(input)));
  if (op.getBuiltinName() == "expand_dims") {
    std::optional<size_t> added = axisIn(input.size() + 1, op->getOperand(1));
    if (!added)
      return std::nullopt;
    axes.insert(axes.begin() + *added, -1);
    return axes;
  }
  auto listed = op->getAttrOfType<ArrayAttr>("squeeze_dims");
  if (!listed || listed.empty()) {
    if (productOf(input).canChange())
      return std::nullopt;
    llvm::erase_if(axes, [&](int64_t axis) { return input[axis].stored == 1; });
    return axes;
  }
  for (auto dropped : listed.getAsRange<IntegerAttr>()) {
    std::optional<size_t> axis = axisIn(input.size(), dropped.getInt());
    if (!axis)
      return std::nullopt;
    llvm::erase(axes, static_cast<int64_t>(*axis));
  }
  return axes;
}

LogicalResult toReshape(tfl::Operator op, Restatement &out) {
  Shape input = out.shapeOf(op->getOperand(0));
  std::optional<SmallVector<int64_t>> axes = keptAxes(op, input);
  if (!axes || !isMovable(op->getOperand(0)))
    return failure();
  Shape shape;
  for (int64_t axis : *axes)
    shape.push_back(axis < 0 ? Size() : input[axis]);
  out.replace(op->getResult(0), out.reshape(op->getOperand(0), shape));
  return success();
}

/// A shape of at least `leastRank` and at most the common rank, and the axis that `axis` becomes.
static std::pair<Shape, size_t> viewAlong(ArrayRef<Size> shape, size_t axis, size_t leastRank) {
  if (shape.size() > kCommonRank)
    return {
        {{}, productOf(shape.take_front(axis)), shape[axis], productOf(shape.drop_front(axis + 1))},
        2};
  Shape padded = paddedTo(leastRank, shape);
  return {padded, axis + padded.size() - shape.size()};
}

/// Of a pack or a concatenation.
static LogicalResult join(tfl::Operator op, Restatement &out, size_t leastRank) {
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  size_t rank = out.shapeOf(result).size();
  bool packs = op.getBuiltinName() == "pack";
  std::optional<size_t> axis = axisIn(rank, op->getAttrOfType<IntegerAttr>("axis").getInt());
  if (!axis || !isMovable(result) || op->getNumOperands() == 0)
    return failure();

  SmallVector<Value> parts;
  std::pair<Shape, size_t> whole;
  Size length{0};
  for (Value operand : op->getOperands()) {
    Shape shape = out.shapeOf(operand);
    if (shape.size() + packs != rank || (packs && getElementTypeOrSelf(operand) != element))
      return failure();
    // Joining on the axis that follows a pack's new one gives the elements in the same order.
    if (*axis == shape.size())
      shape.emplace_back();
    whole = viewAlong(shape, *axis, leastRank);
    parts.push_back(out.inShape(operand, whole.first));
    length = {length.stored + shape[*axis].stored, length.isDynamic || shape[*axis].isDynamic,
              packs ? shape[*axis].symbol : out.shapeOf(result)[*axis].symbol};
  }
  auto &[shape, along] = whole;
  shape[along] = length;
  auto activation = op->getAttrOfType<StringAttr>("fused_activation_function");
  out.replace(result, out.add("concatenation", parts,
                              {out.option("axis", static_cast<int64_t>(along)),
                               out.option("fused_activation_function",
                                          activation ? activation.getValue() : "NONE")},
                              shape, element));
  return success();
}

LogicalResult toConcatenation(tfl::Operator op, Restatement &out) { return join(op, out, 0); }

LogicalResult toRank4(tfl::Operator op, Restatement &out) {
  if (out.shapeOf(op->getResult(0)).size() >= kCommonRank)
    return failure();
  return op.getBuiltinName() == "slice" ? toSlicesOfRank(kCommonRank, op, out)
                                        : join(op, out, kCommonRank);
}

LogicalResult unpackToSplit(tfl::Operator op, Restatement &out) {
  Value input = op->getOperand(0);
  std::optional<size_t> axis =
      axisIn(out.shapeOf(input).size(), op->getAttrOfType<IntegerAttr>("axis").getInt());
  int64_t count = op->getNumResults();
  // The split kernel has no form for truth values.
  if (!axis || !isMovable(input) || getElementTypeOrSelf(input).isInteger(1) ||
      out.shapeOf(input)[*axis] != Size{count})
    return failure();
  auto [shape, along] = viewAlong(out.shapeOf(input), *axis, 0);
  Value whole = out.inShape(input, shape);
  shape[along] = {};
  Operation *split = out.addWithResults(
      "split", {out.splat(static_cast<double>(along), {}, out.attributes().getI32Type()), whole},
      out.option("num_splits", count), SmallVector<Shape, 0>(count, shape),
      SmallVector<Type>(count, getElementTypeOrSelf(input)));
  for (auto [result, part] : llvm::zip_equal(op->getResults(), split->getResults()))
    out.replace(result, part);
  return success();
}

LogicalResult padV2ToPad(tfl::Operator op, Restatement &out) {
  Value result = op->getResult(0);
  if (op->getNumOperands() == 3 && !isa<NoneType>(op->getOperand(2).getType())) {
    Value fill = op->getOperand(2);
    std::optional<std::vector<double>> stored = tfl::storedNumbers(fill, 1);
    tfl::Affine affine = tfl::affineOf(result.getType());
    auto zero = static_cast<double>(affine.zeroPoints.empty() ? 0 : affine.zeroPoints.front());
    if (!stored || stored->front() != zero || std::signbit(stored->front()) != std::signbit(zero))
      return failure();
  }
  out.replace(result, out.add("pad", op->getOperands().take_front(2), {}, out.shapeOf(result),
                              getElementTypeOrSelf(result)));
  return success();
}

} // namespace tac::rewrites
