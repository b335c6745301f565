#include "transforms/partition/composites/Copies.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Sources.h"

using namespace mlir;

namespace tac {

namespace {

using enum tfl::Element;

bool hasElement(Value tensor, std::initializer_list<tfl::Element> elements) {
  return llvm::is_contained(elements, tfl::elementOf(tensor.getType()));
}

Value integers(OpBuilder &builder, ArrayRef<int32_t> values) {
  DenseIntElementsAttr elements = builder.getI32TensorAttr(values);
  return tfl::ConstOp::create(builder, builder.getUnknownLoc(), elements.getType(), elements);
}

Operation *reshape(OpBuilder &builder, Value x, ArrayRef<int32_t> shape) {
  if (!tfl::rankOf(x) || hasElement(x, {Resource, Variant}))
    return nullptr;
  return tfl::ReshapeOp::create(builder, x.getLoc(), x.getType(), x, integers(builder, shape),
                                nullptr);
}

/// x -> reshape(x, []) or reshape(x, [-1]). A higher rank would need a static size in the shape.
Operation *byReshape(OpBuilder &builder, Value x) {
  int64_t rank = tfl::rankOf(x).value_or(0);
  return rank > 1 ? nullptr : reshape(builder, x, SmallVector<int32_t>(rank, -1));
}

/// x -> transpose(x, [0, 1, ...])
Operation *byTranspose(OpBuilder &builder, Value x) {
  constexpr int64_t kHighestRank = 6;
  int64_t rank = tfl::rankOf(x).value_or(0);
  if (rank < 1 || rank > kHighestRank || !hasElement(x, {F32, F16, I8, U8, I16, I32, I64, Bool}))
    return nullptr;
  auto axes = llvm::to_vector(llvm::seq(static_cast<int32_t>(rank)));
  return tfl::TransposeOp::create(builder, x.getLoc(), x.getType(), x, integers(builder, axes));
}

/// x -> concatenation(x), along the last axis, which is the most widely supported.
Operation *byConcatenation(OpBuilder &builder, Value x) {
  auto rank = static_cast<int32_t>(tfl::rankOf(x).value_or(0));
  if (rank < 1 || !hasElement(x, {F32, I8, U8, I16, I32, U32, I64, Bool}))
    return nullptr;
  return tfl::ConcatenationOp::create(builder, x.getLoc(), x.getType(), x,
                                      builder.getStringAttr("NONE"),
                                      builder.getI32IntegerAttr(rank - 1));
}

/// x -> maximum(x, x), or logical_or(x, x)
Operation *byMaximum(OpBuilder &builder, Value x) {
  if (hasElement(x, {Bool}))
    return tfl::LogicalOrOp::create(builder, x.getLoc(), x.getType(), x, x);
  if (!hasElement(x, {F32, I8, U8, I16, I32, I64}))
    return nullptr;
  return tfl::MaximumOp::create(builder, x.getLoc(), x.getType(), x, x);
}

Operation *keepIfAccepted(Operation *copy, function_ref<bool(tfl::Operator)> accepts) {
  if (!copy)
    return nullptr;
  tfl::copyIdentity(copy->getOperand(0), copy->getResult(0));
  if (accepts(cast<tfl::Operator>(copy)))
    return copy;
  eraseCopy(copy);
  return nullptr;
}

} // namespace

bool mayRunWhenPrepared(Operation *op) {
  return op->getNumOperands() > 0 && isMemoryEffectFree(op) &&
         !isa<tfl::TransposeOp, tfl::MaximumOp, tfl::LogicalOrOp>(op);
}

Operation *buildCopy(OpBuilder &builder, Value tensor, bool isKnownEarly,
                     function_ref<bool(tfl::Operator)> accepts) {
  auto willDo = [&](tfl::Operator copy) {
    return !(isKnownEarly && mayRunWhenPrepared(copy)) && accepts(copy);
  };
  for (auto build : {byReshape, byTranspose, byConcatenation, byMaximum})
    if (Operation *copy = keepIfAccepted(build(builder, tensor), willDo))
      return copy;
  return nullptr;
}

Operation *buildReshapeCopy(OpBuilder &builder, Value tensor, std::optional<size_t> freeAxis,
                            function_ref<bool(tfl::Operator)> accepts) {
  SmallVector<int32_t> shape(ArrayRef<int64_t>(tfl::storedShape(tensor)));
  if (freeAxis)
    shape[*freeAxis] = -1;
  // The kernel cannot infer the -1 dimension of an empty tensor.
  return llvm::is_contained(shape, 0) ? nullptr
                                      : keepIfAccepted(reshape(builder, tensor, shape), accepts);
}

void eraseCopy(Operation *copy) {
  SmallVector<Value> constants;
  for (Value operand : copy->getOperands())
    if (operand != copy->getOperand(0))
      constants.push_back(operand);
  copy->erase();
  tfl::eraseUnreadConstants(constants);
}

} // namespace tac
