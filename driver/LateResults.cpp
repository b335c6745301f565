#include "driver/LateResults.h"

#include "dialect/DynamicSizes.h"
#include "transforms/partition/composites/Copies.h"

using namespace mlir;

namespace tac {

void copyLateResults(func::FuncOp step, const Target &target) {
  // The kernels of the ops that read such a tensor may allocate their results too.
  llvm::DenseSet<Value> late;
  for (Operation &op : step.getOps())
    if (tfl::allocatesResultsLate(&op) ||
        llvm::any_of(op.getOperands(), [&](Value operand) { return late.contains(operand); }))
      late.insert_range(op.getResults());

  Operation *terminator = step.front().getTerminator();
  OpBuilder builder(terminator);
  auto isAccepted = [&](tfl::Operator copy) { return !target.check({copy}); };
  for (OpOperand &result : terminator->getOpOperands())
    if (late.contains(result.get()))
      if (Operation *copy = buildCopy(builder, result.get(), /*isKnownEarly=*/true, isAccepted))
        result.set(copy->getResult(0));
}

} // namespace tac
