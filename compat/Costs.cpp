#include "compat/Passes.h"

using namespace mlir;

namespace tac::compat {

#define GEN_PASS_DEF_COMPUTECOST
#define GEN_PASS_DEF_GETOPCOST
#include "compat/Passes.h.inc"

namespace {

FailureOr<double> costOf(tfl::Operator op, const Device &device) {
  llvm::Expected<double> cost = device.costs.microseconds(op);
  if (!cost)
    return op->emitError() << op.getBuiltinName() << " is on " << device.name << ", but "
                           << llvm::toString(cost.takeError());
  return *cost;
}

void setCost(Operation *op, double cost) {
  op->setDiscardableAttr(kCost, Builder(op).getF32FloatAttr(static_cast<float>(cost)));
}

class ComputeCost : public impl::ComputeCostBase<ComputeCost> {
  LogicalResult run(ModuleOp module) override {
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      if (!tfl::deviceOf(function))
        continue;
      FailureOr<int> device = deviceNamed(tfl::deviceOf(function), function.getLoc());
      double total = 0;
      auto addOp = [&](tfl::Operator op) -> WalkResult {
        // TAC charges for conversions between functions instead, at a separate rate.
        if (system().conversionUsPerElement > 0 &&
            llvm::is_contained({"quantize", "dequantize"}, op.getBuiltinName()))
          return success();
        FailureOr<double> cost = costOf(op, system().devices[*device]);
        total += cost.value_or(0);
        return LogicalResult(cost);
      };
      if (failed(device) || function.walk(addOp).wasInterrupted())
        return failure();
      setCost(function, total);
    }
    return success();
  }
};

class GetOpCost : public impl::GetOpCostBase<GetOpCost> {
  LogicalResult runUnder(Operation *root) override {
    auto price = [&](tfl::Operator op) -> WalkResult {
      if (!tfl::deviceOf(op))
        return success();
      FailureOr<int> device = deviceNamed(tfl::deviceOf(op), op.getLoc());
      if (failed(device))
        return failure();
      FailureOr<double> cost = costOf(op, system().devices[*device]);
      if (succeeded(cost))
        setCost(op, *cost);
      return LogicalResult(cost);
    };
    return failure(root->walk(price).wasInterrupted());
  }
};

} // namespace

} // namespace tac::compat
