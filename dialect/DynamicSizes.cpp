#include "dialect/DynamicSizes.h"

#include "dialect/Constants.h"
#include "dialect/Interfaces.h"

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

/// `resizers` are the ops whose bodies size tensors by their input.
static SmallVector<Value> findIn(func::FuncOp function,
                                 const llvm::DenseSet<Operation *> &resizers) {
  // Tensors whose values, and those whose sizes, depend on the input's values.
  llvm::DenseSet<Value> varying(llvm::from_range, function.getArguments());
  llvm::DenseSet<Value> resized;
  auto holdsAny = [](const llvm::DenseSet<Value> &set, ValueRange tensors) {
    return llvm::any_of(tensors, [&](Value tensor) { return set.contains(tensor); });
  };

  SmallVector<Value> found;
  for (Operator op : function.getOps<Operator>()) {
    SmallVector<Value> sizing = sizingOperands(op);
    if (resizers.contains(op))
      llvm::append_range(sizing, op->getOperands());
    bool readsResized = holdsAny(resized, op->getOperands());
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
      resized.insert(result);
      if (!sizing.empty())
        found.push_back(result);
    }
  }
  return found;
}

llvm::DenseSet<Value> tensorsSizedByInput(const Subgraphs &subgraphs) {
  llvm::DenseSet<Value> all;
  llvm::DenseSet<Operation *> resizers;
  for (func::FuncOp function : llvm::reverse(subgraphs.callersFirst())) {
    SmallVector<Value> found = findIn(function, resizers);
    all.insert_range(found);
    if (!found.empty())
      resizers.insert_range(subgraphs.callersOf(function));
  }
  return all;
}

} // namespace tac::tfl
