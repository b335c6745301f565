#include "transforms/quantize/LoopControl.h"

#include "dialect/Bodies.h"
#include "dialect/Interfaces.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace tac::quantize {

DenseSet<Operation *> loopControlOps(ModuleOp module) {
  SymbolTable symbols(module);
  auto bodiesOf = [&](Operation *op) {
    SmallVector<func::FuncOp, 2> bodies;
    if (isa<tfl::Operator>(op))
      for (StringAttr name : tfl::bodyNames(op))
        if (auto body = symbols.lookup<func::FuncOp>(name); body && !body.isExternal())
          bodies.push_back(body);
    return bodies;
  };
  auto resultsOf = [](func::FuncOp body) { return body.front().getTerminator()->getOperands(); };

  // Map each argument of a loop's condition and body to the value from the previous iteration.
  llvm::DenseMap<Value, SmallVector<Value, 1>> carried;
  llvm::SetVector<Value> steering;
  module.walk([&](tfl::Operator op) {
    auto bodies = bodiesOf(op);
    if (!op->hasTrait<tfl::trait::Loops>() || bodies.size() != 2)
      return;
    steering.insert_range(resultsOf(bodies.front()));
    for (func::FuncOp body : bodies)
      for (auto [argument, next] : llvm::zip(body.getArguments(), resultsOf(bodies.back())))
        carried[argument].push_back(next);
  });

  DenseSet<Operation *> ops;
  for (size_t next = 0; next < steering.size(); ++next) {
    Value tensor = steering[next];
    steering.insert_range(carried.lookup(tensor));
    Operation *op = tensor.getDefiningOp();
    if (!op || op->hasTrait<tfl::trait::ReadsShapeOnly>() || !ops.insert(op).second)
      continue;
    steering.insert_range(op->getOperands());
    for (func::FuncOp body : bodiesOf(op))
      steering.insert_range(resultsOf(body));
  }
  return ops;
}

} // namespace tac::quantize
