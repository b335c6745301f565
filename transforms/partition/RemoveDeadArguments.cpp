#include "transforms/partition/Passes.h"
#include "transforms/simplify/Calls.h"

#include "dialect/Constants.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_REMOVEDEADARGUMENTS
#include "transforms/partition/Passes.h.inc"

namespace {

class RemoveDeadArguments : public impl::RemoveDeadArgumentsBase<RemoveDeadArguments> {
  void runOnOperation() override {
    auto functions = calledFunctions(getOperation());
    // An argument that was only passed on dies with the one that it fed.
    for (bool changed = true; changed;) {
      changed = false;
      for (auto &[function, calls] : functions)
        changed |= removeFrom(function, calls);
    }
  }

  static bool removeFrom(func::FuncOp function, ArrayRef<func::CallOp> calls) {
    llvm::BitVector dead;
    for (BlockArgument argument : function.getArguments())
      dead.push_back(argument.use_empty());
    if (dead.none() || failed(function.eraseArguments(dead)))
      return false;

    // Ops that the model never used stay, so only constants that lose their last use here go.
    SmallVector<Value> suspects;
    for (func::CallOp call : calls) {
      for (unsigned position : dead.set_bits())
        suspects.push_back(call.getOperand(position));
      call->eraseOperands(dead);
    }
    tfl::eraseUnreadConstants(suspects);
    return true;
  }
};

} // namespace

} // namespace tac
