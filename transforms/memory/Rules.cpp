#include "transforms/memory/Rules.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Sources.h"

using namespace mlir;

namespace tac::memory {

Rules::Rules(const System &system) {
  const Device &host = system.devices[system.host];
  arena = host.target.arena ? &*host.target.arena : nullptr;
  packs = arena && system.deviceCount() == 1 && host.compiler.name.empty();
}

bool Rules::isTransient(Value tensor) const {
  if (!isa<TensorType>(tensor.getType()) || tfl::isVariable(tensor) ||
      tfl::elementOf(tensor.getType()) == tfl::Element::Resource)
    return false;
  // LiteRT expands a constant once. A runtime with an arena does so there, in every run.
  Operation *producer = tensor.getDefiningOp();
  // It also gives room to a tensor with no data and no producer, such as an NPU's scratch.
  return !tfl::isConstant(tensor) ||
         (arena && producer && (!tfl::isSource(producer) || isa<tfl::EmptyOp>(producer)));
}

int64_t Rules::bytesOf(Value tensor) const {
  // No sum of sizes this large overflows.
  constexpr double kMostBytes = 0x1p40;
  auto bytes = static_cast<int64_t>(std::min(tfl::byteSize(tensor), kMostBytes));
  return arena ? arena->aligned(bytes) : bytes;
}

SmallVector<int64_t, 2> Rules::scratchOf(tfl::Operator op) const {
  return arena ? arena->scratchOf(op) : SmallVector<int64_t, 2>();
}

bool Rules::mayOverwrite(tfl::Operator op, Value operand) const {
  if (!packs || op->getNumResults() != 1 || !arena->runsInPlace(op))
    return false;
  Value result = op->getResult(0);
  auto isData = [&](OpOperand &use) {
    return use.get() != operand ||
           op.getFacts().operandRole(use.getOperandNumber()) == tfl::Role::Data;
  };
  return isTransient(operand) && isTransient(result) && llvm::all_of(op->getOpOperands(), isData) &&
         tfl::byteSize(operand) == tfl::byteSize(result) &&
         tfl::elementCount(operand) == tfl::elementCount(result);
}

} // namespace tac::memory
