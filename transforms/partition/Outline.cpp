#include "transforms/partition/Outliner.h"
#include "transforms/partition/Passes.h"

#include "dialect/Placement.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_OUTLINE
#include "transforms/partition/Passes.h.inc"

namespace {

class Outline : public impl::OutlineBase<Outline> {
  void runOnOperation() override {
    Outliner outliner(getOperation());
    for (func::FuncOp function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (!function.isExternal() && !tfl::deviceOf(function))
        outliner.outline(runsOf(function.front()));
  }
};

} // namespace

} // namespace tac
