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
    // Repeat, since an argument that is only forwarded becomes dead when the callee's is removed.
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

    // Erase only the constants that lose their last use here. Ops that were already unused stay.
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
