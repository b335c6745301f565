#include "transforms/simplify/Calls.h"
#include "transforms/simplify/Passes.h"

#include "dialect/Bodies.h"
#include "dialect/Placement.h"

#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_INLINECALLS
#include "transforms/simplify/Passes.h.inc"

namespace {

class InlineCalls : public impl::InlineCallsBase<InlineCalls> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto called = calledFunctions(module);
    SymbolTable symbols(module);
    // Of the versions of a partition, only one is called.
    auto isSpent = [&](func::FuncOp function) {
      return called.contains(function) || (function.isPrivate() && tfl::isPartition(function));
    };
    opsLeft = kMaxOps;
    for (auto function : module.getOps<func::FuncOp>()) {
      if (function.isExternal() || isSpent(function))
        continue;
      for (func::CallOp call : callsIn(function))
        if (failed(inlineCall(call, symbols, 0)))
          return signalPassFailure();
      mergeCopies(function);
    }
    for (func::FuncOp function : llvm::filter_to_vector(module.getOps<func::FuncOp>(), isSpent))
      function.erase();
  }

  static SmallVector<func::CallOp> callsIn(Operation *root) {
    SmallVector<func::CallOp> calls;
    root->walk([&](func::CallOp call) {
      if (!tfl::isForwardingCall(call))
        calls.push_back(call);
    });
    return calls;
  }

  LogicalResult inlineCall(func::CallOp call, const SymbolTable &symbols, int depth) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
    if (!callee.getBody().hasOneBlock())
      return call.emitOpError("cannot be inlined: its function must have a body of one block");
    if (depth == kMaxDepth || opsLeft < 0 || callee == call->getParentOp())
      return call.emitOpError("cannot be inlined: calls recurse, or nest beyond any real model");
    SmallVector<func::CallOp> nested;
    auto cloneBody = [&](OpBuilder &, Region *body, Block *before, Block *after, IRMapping &mapping,
                         bool) {
      body->cloneInto(before->getParent(), after->getIterator(), mapping);
      for (Operation &op : *mapping.lookup(&body->front())) {
        --opsLeft;
        nested.append(callsIn(&op));
      }
    };
    InlinerInterface inliner(&getContext());
    // With no location given, the ops keep their own, which hold the names of their tensors.
    if (failed(inlineRegion(inliner, cloneBody, &callee.getBody(), call, call.getOperands(),
                            call.getResults())))
      return call.emitOpError("cannot be inlined: its function holds an op that no model can have");
    call.erase();
    return success(llvm::all_of(nested, [&](func::CallOp inner) {
      return succeeded(inlineCall(inner, symbols, depth + 1));
    }));
  }

  static void mergeCopies(func::FuncOp function) {
    llvm::DenseMap<Attribute, Operation *> originals;
    for (Operation &op : llvm::make_early_inc_range(function.front())) {
      Attribute id = op.getDiscardableAttr(tfl::kCopyId);
      if (!id)
        continue;
      op.removeDiscardableAttr(tfl::kCopyId);
      Operation *original = originals.try_emplace(id, &op).first->second;
      if (original != &op && original->getName() == op.getName() &&
          llvm::equal(original->getResultTypes(), op.getResultTypes())) {
        op.replaceAllUsesWith(original);
        op.erase();
      }
    }
  }

  static constexpr int kMaxDepth = 64;
  static constexpr int64_t kMaxOps = 4'000'000;
  int64_t opsLeft = kMaxOps;
};

} // namespace

} // namespace tac
