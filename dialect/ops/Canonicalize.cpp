// The folders and canonicalization patterns of the tfl ops. Each gives the same bits as the ops
// that it replaces, at every input size at which those run. Conversion applies none of them.
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Conversion.h"
#include "dialect/ops/Elementwise.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Sources.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::tfl {

/// False for an op that reads or writes a variable tensor, or that has a control edge.
static bool mayBypass(Operation *op) {
  return isMemoryEffectFree(op) && !controlId(op) && controlPredecessors(op).empty();
}

/// Returns the value's defining op if it is an `Op` that may be bypassed, and null otherwise.
template <typename Op>
static Op bypassableProducer(Value value) {
  auto op = value.getDefiningOp<Op>();
  return op && mayBypass(op) ? op : nullptr;
}

/// A model output needs its own tensor, which carries its name. It may be replaced by another
/// tensor only if it is unnamed and the model has no bodies, since a body must not return a tensor
/// that it also reads.
static bool mustKeepItsTensor(Value result) {
  if (llvm::none_of(result.getUsers(), llvm::IsaPred<func::ReturnOp>))
    return false;
  auto module = result.getDefiningOp()->getParentOfType<ModuleOp>();
  return !tensorName(result).empty() || !module ||
         !llvm::hasSingleElement(module.getOps<func::FuncOp>());
}

/// Folds the op to `same`, a value equal to its result. Returns null if that is not safe.
static OpFoldResult foldTo(Operation *op, Value same) {
  Value result = op->getResult(0);
  bool isSafe = same && same.getType() == result.getType() && mayBypass(op) &&
                storedShape(same) == storedShape(result) && !mustKeepItsTensor(result);
  return isSafe ? OpFoldResult(same) : OpFoldResult();
}

/// f(f(x)) -> x
template <typename Op>
static OpFoldResult foldInvolution(Op op) {
  Op inner = bypassableProducer<Op>(op.getInput());
  return inner && !isQuantized(op.getInput()) ? foldTo(op, inner.getInput()) : nullptr;
}

/// f(f(x)) -> f(x)
template <typename Op>
static OpFoldResult foldIdempotent(Op op) {
  return bypassableProducer<Op>(op.getInput()) ? foldTo(op, op.getInput()) : nullptr;
}

OpFoldResult NegOp::fold(FoldAdaptor) { return foldInvolution(*this); }
OpFoldResult LogicalNotOp::fold(FoldAdaptor) { return foldInvolution(*this); }
OpFoldResult AbsOp::fold(FoldAdaptor) { return foldIdempotent(*this); }
OpFoldResult ReluOp::fold(FoldAdaptor) { return foldIdempotent(*this); }

/// cast(x) -> x, if the type stays the same
OpFoldResult CastOp::fold(FoldAdaptor) { return foldTo(*this, getInput()); }

/// concatenation(x) -> x
OpFoldResult ConcatenationOp::fold(FoldAdaptor) {
  bool copies = getValues().size() == 1 && getFusedActivationFunction() == "NONE";
  return copies ? foldTo(*this, getValues().front()) : nullptr;
}

/// quantize(dequantize(x)) -> x, if the type stays the same
OpFoldResult QuantizeOp::fold(FoldAdaptor) {
  auto inner = bypassableProducer<DequantizeOp>(getInput());
  return inner && getElementTypeOrSelf(getInput()).isF32() ? foldTo(*this, inner.getInput())
                                                           : nullptr;
}

/// Returns the permutation if it is a valid constant and the op keeps its element type.
static std::optional<SmallVector<int64_t, 6>> permutationOf(TransposeOp op) {
  auto permutation = constantIntegers(op.getPerm());
  if (!permutation || getElementTypeOrSelf(op.getInput()) != getElementTypeOrSelf(op.getType()) ||
      !std::ranges::is_permutation(*permutation,
                                   llvm::to_vector(llvm::seq<int64_t>(std::ssize(*permutation)))))
    return std::nullopt;
  return permutation;
}

/// Returns the single permutation that is equivalent to two consecutive transposes.
static std::optional<SmallVector<int64_t, 6>> composedPermutation(TransposeOp inner,
                                                                  TransposeOp outer) {
  auto first = inner ? permutationOf(inner) : std::nullopt;
  auto second = permutationOf(outer);
  if (!first || !second || first->size() != second->size())
    return std::nullopt;
  return llvm::map_to_vector<6>(*second, [&](int64_t axis) { return (*first)[axis]; });
}

/// transpose(x, identity) -> x, and transpose(transpose(x, p), inverse of p) -> x
OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (auto permutation = permutationOf(*this); permutation && llvm::is_sorted(*permutation))
    return foldTo(*this, getInput());
  auto inner = bypassableProducer<TransposeOp>(getInput());
  auto composed = composedPermutation(inner, *this);
  return composed && llvm::is_sorted(*composed) ? foldTo(*this, inner.getInput()) : nullptr;
}

/// transpose(transpose(x, p), q) -> transpose(x, p[q])
static LogicalResult mergeTransposes(TransposeOp op, PatternRewriter &rewriter) {
  auto inner = bypassableProducer<TransposeOp>(op.getInput());
  auto composed = composedPermutation(inner, op);
  if (!composed || !mayBypass(op))
    return failure();
  DenseIntElementsAttr axes = rewriter.getI32TensorAttr(llvm::to_vector_of<int32_t>(*composed));
  Value permutation = ConstOp::create(rewriter, rewriter.getUnknownLoc(), axes.getType(), axes);
  rewriter.modifyOpInPlace(op, [&] { op->setOperands({inner.getInput(), permutation}); });
  return success();
}

/// reshape(reshape(x, _), shape) -> reshape(x, shape)
static LogicalResult mergeReshapes(ReshapeOp op, PatternRewriter &rewriter) {
  auto inner = bypassableProducer<ReshapeOp>(op.getInput());
  if (!inner || !mayBypass(op) ||
      getElementTypeOrSelf(inner.getInput()) != getElementTypeOrSelf(op.getInput()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getInputMutable().assign(inner.getInput()); });
  return success();
}

/// return transpose(f(x), identity) -> return f(x), with the name of the output
static LogicalResult dropTransposeOfOutput(TransposeOp op, PatternRewriter &rewriter) {
  auto permutation = permutationOf(op);
  Value input = op.getInput();
  auto producer = input.getDefiningOp<Operator>();
  // Keep the transpose in models with bodies. There it may serve as a copy, because LiteRT cannot
  // return a result that it computes ahead of time.
  auto module = op->getParentOfType<ModuleOp>();
  if (!permutation || !llvm::is_sorted(*permutation) || !producer || isConstant(input) ||
      !input.hasOneUse() || input.getType() != op.getType() || !mayBypass(op) || !module ||
      !llvm::hasSingleElement(module.getOps<func::FuncOp>()))
    return failure();
  rewriter.modifyOpInPlace(producer, [&] { copyIdentity(op.getOutput(), input); });
  rewriter.replaceOp(op, input);
  return success();
}

void TransposeOp::getCanonicalizationPatterns(RewritePatternSet &patterns, MLIRContext *) {
  patterns.add(mergeTransposes).add(dropTransposeOfOutput);
}

void ReshapeOp::getCanonicalizationPatterns(RewritePatternSet &patterns, MLIRContext *) {
  patterns.add(mergeReshapes);
}

} // namespace tac::tfl
