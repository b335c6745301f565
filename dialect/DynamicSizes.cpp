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

SmallVector<Value> tensorsSizedByInput(func::FuncOp function) {
  // Tensors whose values, and those whose sizes, depend on the input's values.
  llvm::DenseSet<Value> varying(llvm::from_range, function.getArguments());
  llvm::DenseSet<Value> resized;
  auto holdsAny = [](const llvm::DenseSet<Value> &set, ValueRange tensors) {
    return llvm::any_of(tensors, [&](Value tensor) { return set.contains(tensor); });
  };

  SmallVector<Value> found;
  for (Operator op : function.getOps<Operator>()) {
    SmallVector<Value> sizing = sizingOperands(op);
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

} // namespace tac::tfl
