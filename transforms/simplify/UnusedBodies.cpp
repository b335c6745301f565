#include "transforms/simplify/UnusedBodies.h"

#include "dialect/Bodies.h"
#include "dialect/ops/Opaque.h"

using namespace mlir;

namespace tac {

void eraseBodiesLeftUnused(ModuleOp module, const llvm::DenseSet<StringAttr> &suspects) {
  // A custom op may refer to a subgraph by index, and erasing functions would change the indices.
  if (suspects.empty() ||
      module.walk([](tfl::CustomOp) { return WalkResult::interrupt(); }).wasInterrupted())
    return;
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return;
  llvm::SetVector<Operation *> unused;
  for (func::FuncOp function : subgraphs->callersFirst()) {
    ArrayRef<Operation *> callers = subgraphs->callersOf(function);
    if (!subgraphs->isEntry(function) &&
        (!callers.empty() || suspects.contains(function.getSymNameAttr())) &&
        llvm::all_of(callers, [&](Operation *op) { return unused.contains(op->getParentOp()); }))
      unused.insert(function);
  }
  for (Operation *function : unused)
    function->erase();
}

} // namespace tac
