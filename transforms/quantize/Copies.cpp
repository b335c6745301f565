#include "transforms/quantize/Copies.h"

#include "dialect/Bodies.h"
#include "dialect/Interfaces.h"

#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace tac::quantize {

/// Aligns the two lists at their ends, since a branch op has its condition as an extra first
/// operand.
static void addCopies(Copies &copies, ValueRange targets, ValueRange sources) {
  size_t count = std::min(targets.size(), sources.size());
  for (auto [target, source] : llvm::zip(targets.take_back(count), sources.take_back(count)))
    copies[target].push_back(source);
}

static void addCopiesOfBodies(Copies &copies, tfl::Operator op, ArrayRef<func::FuncOp> bodies) {
  auto resultsOf = [](func::FuncOp body) { return body.front().getTerminator()->getOperands(); };
  bool loops = op->hasTrait<tfl::trait::Loops>();
  for (func::FuncOp body : bodies) {
    addCopies(copies, body.getArguments(), op->getOperands());
    if (loops)
      addCopies(copies, body.getArguments(), resultsOf(bodies.back()));
    else
      addCopies(copies, op->getResults(), resultsOf(body));
  }
  if (loops)
    addCopies(copies, op->getResults(), func::FuncOp(bodies.back()).getArguments());
}

Copies copiesIn(ModuleOp module) {
  SymbolTable symbols(module);
  Copies copies;
  // Keyed by resource key. The first handle of a variable represents it in `copies`.
  llvm::StringMap<Value> variables;
  module.walk([&](tfl::Operator op) {
    SmallVector<func::FuncOp, 2> bodies;
    for (StringAttr name : tfl::bodyNames(op))
      if (auto body = symbols.lookup<func::FuncOp>(name); body && !body.isExternal())
        bodies.push_back(body);
    if (!bodies.empty())
      return addCopiesOfBodies(copies, op, bodies);
    auto handle = op->getNumOperands() == 0 || op.getFacts().operandRole(0) != tfl::Role::State
                      ? nullptr
                      : op->getOperand(0).getDefiningOp<tfl::HandleOp>();
    if (!handle)
      return;
    Value variable =
        variables.try_emplace(handle.getResourceKey(), op->getOperand(0)).first->second;
    if (op->getNumResults() == 0)
      addCopies(copies, variable, op->getOperands());
    else
      addCopies(copies, op->getResults(), variable);
  });
  return copies;
}

DenseSet<Operation *> opsUpstreamOf(ArrayRef<Value> tensors, ModuleOp module) {
  DenseSet<Operation *> ops;
  if (tensors.empty())
    return ops;
  Copies copies = copiesIn(module);
  llvm::SetVector<Value> reached(tensors.begin(), tensors.end());
  for (size_t next = 0; next < reached.size(); ++next) {
    Value tensor = reached[next];
    reached.insert_range(copies.lookup(tensor));
    Operation *op = tensor.getDefiningOp();
    if (op && !op->hasTrait<tfl::trait::ReadsShapeOnly>() && ops.insert(op).second)
      reached.insert_range(op->getOperands());
  }
  return ops;
}

} // namespace tac::quantize
