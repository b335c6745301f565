#include "transforms/memory/OrderForMemory.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "transforms/memory/Dataflow.h"
#include "transforms/memory/Passes.h"

using namespace mlir;

namespace tac::memory {

#define GEN_PASS_DEF_ORDERFORMEMORY
#include "transforms/memory/Passes.h.inc"

/// Puts the ops in this order. Constants, and the ops that expand them, go just before their first
/// reader. Returns whether any operator has passed another.
static bool arrange(func::FuncOp function, ArrayRef<Operation *> ops) {
  auto before = llvm::to_vector(function.getOps<tfl::Operator>());
  Operation *end = function.front().getTerminator();
  llvm::DenseSet<Operation *> moved;
  std::function<void(Operation *)> move = [&](Operation *op) {
    if (!op || !moved.insert(op).second)
      return;
    for (Value operand : op->getOperands())
      move(operand.getDefiningOp());
    op->moveBefore(end);
  };
  llvm::for_each(ops, move);
  llvm::for_each(before, move);
  return !llvm::equal(before, function.getOps<tfl::Operator>());
}

OrderResult orderForMemory(const tfl::Subgraphs &subgraphs, const Rules &rules) {
  OrderResult result;
  forEachDataflow(subgraphs, rules, [&](func::FuncOp function, FunctionDataflow &flow) {
    solver::memory::Ordering ordering = orderForLeastPeak(flow.graph);
    result.hasMovedOps |= arrange(function, llvm::map_to_vector(ordering.order, [&](int step) {
                                    return flow.ops[step].getOperation();
                                  }));
    result.gapBytes += ordering.peakBytes - ordering.lowerBoundBytes;
    return ordering.peakBytes;
  });
  return result;
}

namespace {

class OrderForMemory : public impl::OrderForMemoryBase<OrderForMemory> {
public:
  explicit OrderForMemory(SharedSettings settings) : settings(std::move(settings)) {}

private:
  void runOnOperation() override {
    if (tfl::hasMetadata(getOperation(), tfl::kArenaPlanEntry))
      return;
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(getOperation());
    if (failed(subgraphs))
      return signalPassFailure();
    orderForMemory(*subgraphs, settings ? Rules(settings->system) : Rules());
  }

  SharedSettings settings;
};

} // namespace

std::unique_ptr<Pass> createOrderForMemory(SharedSettings settings) {
  return std::make_unique<OrderForMemory>(std::move(settings));
}

} // namespace tac::memory
