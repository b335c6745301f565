#include "dialect/DynamicSizes.h"

#include "dialect/Constants.h"
#include "dialect/Interfaces.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Indexing.h"
#include "dialect/ops/State.h"

using namespace mlir;

namespace tac::tfl {

static SmallVector<Value> sizingOperands(Operator op) {
  SmallVector<Value> operands;
  if (!op->hasTrait<trait::SizedByValues>())
    return operands;
  bool hasIndices = llvm::is_contained(op.getFacts().operandRoles, Role::Index);
  for (auto [position, operand] : llvm::enumerate(op->getOperands()))
    if (!isConstant(operand) && (!hasIndices || op.getFacts().operandRole(position) == Role::Index))
      operands.push_back(operand);
  return operands;
}

/// Adds the function's data-dependent shapes to `sizes`. `resizers` are the ops whose bodies have
/// such shapes.
static void findIn(func::FuncOp function, const llvm::DenseSet<Operation *> &resizers,
                   DataDependentShapes &sizes) {
  // Tensors whose values depend on the input's values.
  llvm::DenseSet<Value> varying(llvm::from_range, function.getArguments());
  auto holdsAny = [](const llvm::DenseSet<Value> &set, ValueRange tensors) {
    return llvm::any_of(tensors, [&](Value tensor) { return set.contains(tensor); });
  };

  for (Operator op : function.getOps<Operator>()) {
    SmallVector<Value> sizing = sizingOperands(op);
    if (resizers.contains(op))
      llvm::append_range(sizing, op->getOperands());
    bool readsResized = holdsAny(sizes.all, op->getOperands());
    if (op->hasTrait<trait::ReadsShapeOnly>()
            ? readsResized
            : holdsAny(varying, op->getOperands()) || !isMemoryEffectFree(op))
      varying.insert_range(op->getResults());
    if (!readsResized && !holdsAny(varying, sizing))
      continue;
    for (Value result : op->getResults()) {
      auto type = dyn_cast<TensorType>(result.getType());
      if (!type || type.hasStaticShape())
        continue;
      sizes.all.insert(result);
      if (!sizing.empty())
        sizes.origins.insert(result);
    }
  }
}

DataDependentShapes runTimeSizesOf(const Subgraphs &subgraphs) {
  DataDependentShapes sizes;
  llvm::DenseSet<Operation *> resizers;
  for (func::FuncOp function : llvm::reverse(subgraphs.callersFirst())) {
    size_t before = sizes.origins.size();
    findIn(function, resizers, sizes);
    if (sizes.origins.size() > before)
      resizers.insert_range(subgraphs.callersOf(function));
  }
  return sizes;
}

bool isSizedLate(Operation *op) {
  if (!op->hasTrait<trait::SizedLateWhenDynamic>())
    return false;
  auto type = dyn_cast<TensorType>(op->getOperand(0).getType());
  return type && !type.hasStaticShape();
}

bool allocatesResultsLate(Operation *op) {
  auto runnable = dyn_cast<Operator>(op);
  if (!runnable)
    return false;
  if (!bodyNames(op).empty() || isSizedLate(op) || !sizingOperands(runnable).empty())
    return true;
  if (isa<ReadVariableOp>(op))
    return storedShape(op->getResult(0)).empty();
  // These take their sizes from the shapes of their indices, and not from the values.
  if (isa<GatherOp, GatherNdOp, EmbeddingLookupOp, DynamicUpdateSliceOp>(op))
    return false;
  if (auto oneHot = dyn_cast<OneHotOp>(op))
    return !isConstant(oneHot.getDepth());
  return llvm::any_of(op->getOpOperands(), [&](OpOperand &operand) {
    // An empty tensor has no buffer, so LiteRT does not take it for a constant.
    return runnable.getFacts().operandRole(operand.getOperandNumber()) == Role::Index &&
           !isa<NoneType>(operand.get().getType()) &&
           (!isConstant(operand.get()) || elementCount(operand.get()) == 0);
  });
}

} // namespace tac::tfl
