#include "dialect/TensorFacts.h"
#include "dialect/ops/Sources.h"

using namespace mlir;

namespace tac::tfl {

/// Until `tac-normalize` runs, TensorFlow's `tfl.is_variable` attribute also marks a variable.
static bool mayChange(Value tensor) {
  Operation *source = tensor.getDefiningOp();
  Attribute mark = source ? source->getDiscardableAttr("tfl.is_variable") : nullptr;
  return isVariable(tensor) || (mark && mark != BoolAttr::get(tensor.getContext(), false));
}

void addVariableEffects(Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands())
    if (mayChange(operand.get()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
  for (OpResult result : op->getResults()) {
    // A custom op may write to a scratch tensor, so CSE must not merge two of them.
    bool isScratch = isa<EmptyOp>(op) && elementCount(result) > 0;
    if (!isScratch && !mayChange(result))
      continue;
    if (isSource(op))
      effects.emplace_back(MemoryEffects::Allocate::get(), result);
    else
      effects.emplace_back(MemoryEffects::Write::get(), result);
  }
}

} // namespace tac::tfl
