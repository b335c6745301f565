#include "transforms/simplify/shapes/OpInference.h"

#include "dialect/expression/Expression.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Sources.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace tac::shapes {

namespace {

constexpr int64_t kDynamic = ShapedType::kDynamic;

/// Evaluates the op's shape rule on a clone whose operands carry the inferred shapes and values.
tfl::Datum evaluateRule(tfl::Operator op, ArrayRef<TensorInfo> operands) {
  Block scratch;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&scratch);
  Type real = builder.getF64Type();
  SmallVector<Value> standIns;
  for (auto [operand, info] : llvm::zip_equal(op->getOperands(), operands)) {
    if (!isa<TensorType>(operand.getType())) {
      standIns.push_back(scratch.addArgument(operand.getType(), op.getLoc()));
    } else if (!info.shape) {
      standIns.push_back(scratch.addArgument(UnrankedTensorType::get(real), op.getLoc()));
    } else if (auto type = RankedTensorType::get(*info.shape, real);
               info.values.empty() && !info.hasAllValues()) {
      standIns.push_back(scratch.addArgument(type, op.getLoc()));
    } else {
      standIns.push_back(tfl::ConstOp::create(builder, op.getLoc(), type,
                                              DenseElementsAttr::get(type, ArrayRef(info.values))));
    }
  }
  Operation *copy = builder.cloneWithoutRegions(*op.getOperation());
  copy->setOperands(standIns);
  return tfl::Expression::ofOds(op.getFacts().resultShapes)
      .evaluate({cast<tfl::Operator>(copy), nullptr, /*hidesDynamicSizes=*/true});
}

/// Whether all inputs of the op's shape rule are known, so that a failure means the op is invalid.
bool isRuleDecidable(tfl::Operator op, ArrayRef<TensorInfo> operands) {
  const tfl::OperatorFacts &facts = op.getFacts();
  // In very old files, a reshape's target shape is given only by its result type.
  if (auto reshape = dyn_cast<tfl::ReshapeOp>(*op);
      reshape && !reshape.getNewShape() && (operands.size() < 2 || !operands[1].shape))
    return false;
  for (auto [position, info] : llvm::enumerate(operands)) {
    if (!isa<TensorType>(op->getOperand(position).getType()))
      continue;
    StringRef name = position < facts.operandNames.size() ? facts.operandNames[position] : "";
    bool readsValues = !name.empty() && facts.resultShapes.contains((name + ".values").str());
    if (!info.isStatic() || (readsValues && !info.hasAllValues()))
      return false;
  }
  return true;
}

/// Resolves one axis of a strided slice, with Python's semantics. A masked bound is nullopt.
SliceRange sliceAxis(int64_t size, std::optional<int64_t> begin, std::optional<int64_t> end,
                     int64_t stride) {
  int64_t lowest = stride > 0 ? 0 : -1;
  int64_t highest = size + lowest;
  auto clamped = [&](int64_t at) { return std::clamp(at < 0 ? at + size : at, lowest, highest); };
  int64_t first = begin ? clamped(*begin) : (stride > 0 ? lowest : highest);
  int64_t last = end ? clamped(*end) : (stride > 0 ? highest : lowest);
  return {first, std::max<int64_t>(llvm::divideCeilSigned(last - first, stride), 0), stride};
}

std::optional<int64_t> integerAt(const TensorInfo &info, size_t position) {
  if (position >= info.values.size())
    return std::nullopt;
  std::optional<Shape> integer = TensorInfo{.values = {info.values[position]}}.integers();
  return integer ? std::optional(integer->front()) : std::nullopt;
}

SliceRange resolveAxis(tfl::StridedSliceOp op, ArrayRef<TensorInfo> operands, size_t index,
                       int64_t size) {
  auto isSet = [&](uint32_t mask) { return ((mask >> index) & 1) != 0; };
  std::optional<int64_t> begin = integerAt(operands[1], index);
  std::optional<int64_t> end = integerAt(operands[2], index);
  int64_t stride = integerAt(operands[3], index).value_or(0);
  bool masksBegin = isSet(op.getBeginMask());
  bool masksEnd = isSet(op.getEndMask());
  bool shrinks = isSet(op.getShrinkAxisMask());
  // With `offset`, the end counts from the start.
  if (op.getOffset().value_or(false) && !shrinks)
    return {0, kDynamic, 1};
  if (size == kDynamic || stride == 0 || !(begin || masksBegin) || !(end || masksEnd || shrinks))
    return {0, kDynamic, 1};
  SliceRange range = sliceAxis(size, masksBegin ? std::nullopt : begin,
                               masksEnd || shrinks ? std::nullopt : end, stride);
  if (shrinks)
    range.count = std::min<int64_t>(range.count, 1);
  return range;
}

} // namespace

std::optional<StridedSlice> resolveSlice(tfl::StridedSliceOp op, ArrayRef<TensorInfo> operands) {
  constexpr int64_t kMaskBits = 32;
  if (!operands[0].shape || !operands[1].isStatic() || operands[1].shape->size() != 1 ||
      operands[1].shape->front() > kMaskBits)
    return std::nullopt;
  ArrayRef<int64_t> sizes = *operands[0].shape;
  auto count = static_cast<size_t>(operands[1].shape->front());
  StridedSlice slice;
  auto keepAxesUntil = [&](int64_t end) {
    while (std::ssize(slice.ranges) < end) {
      slice.shape.push_back(sizes[slice.ranges.size()]);
      slice.ranges.push_back({0, slice.shape.back(), 1});
    }
  };
  auto isSet = [](uint32_t mask, size_t index) { return ((mask >> index) & 1) != 0; };
  for (size_t index = 0; index < count; ++index) {
    if (isSet(op.getEllipsisMask(), index)) {
      keepAxesUntil(std::ssize(sizes) - llvm::count_if(llvm::seq(index + 1, count), [&](size_t i) {
                      return !isSet(op.getNewAxisMask(), i);
                    }));
    } else if (isSet(op.getNewAxisMask(), index)) {
      slice.shape.push_back(1);
    } else if (slice.ranges.size() == sizes.size()) {
      return std::nullopt;
    } else {
      slice.ranges.push_back(resolveAxis(op, operands, index, sizes[slice.ranges.size()]));
      if (!isSet(op.getShrinkAxisMask(), index))
        slice.shape.push_back(slice.ranges.back().count);
    }
  }
  keepAxesUntil(std::ssize(sizes));
  return slice;
}

ResultShapes inferResultShapes(tfl::Operator op, ArrayRef<TensorInfo> operands) {
  if (auto strided = dyn_cast<tfl::StridedSliceOp>(*op)) {
    std::optional<StridedSlice> slice = resolveSlice(strided, operands);
    return slice ? ResultShapes{{slice->shape}} : ResultShapes{};
  }
  if (op.getFacts().resultShapes.empty())
    return {};
  // Without axes, a squeeze drops whichever dimensions turn out to be 1.
  if (auto squeeze = dyn_cast<tfl::SqueezeOp>(*op);
      squeeze && !operands[0].isStatic() &&
      (!squeeze.getSqueezeDims() || squeeze.getSqueezeDims()->empty()))
    return {};
  ResultShapes failed{.isInvalid = isRuleDecidable(op, operands)};
  tfl::Datum list = evaluateRule(op, operands);
  if (!list.list())
    return failed;
  if (list.list()->size() != op->getNumResults())
    return {};
  ResultShapes result;
  for (const tfl::Datum &sizes : *list.list()) {
    if (!sizes.list())
      return failed;
    Shape &shape = result.shapes.emplace_back();
    for (const tfl::Datum &item : *sizes.list()) {
      double size = item.number().value_or(NAN);
      if (!std::isnan(size) && (size < 0 || size > INT32_MAX || size != std::floor(size)))
        return failed;
      shape.push_back(std::isnan(size) ? kDynamic : static_cast<int64_t>(size));
    }
    // Reject a convolution or pooling window that is larger than its input.
    if (op->hasAttr("stride_w") && llvm::is_contained(shape, 0))
      return failed;
  }
  return result;
}

} // namespace tac::shapes
