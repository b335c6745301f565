#include "transforms/quantize/Passes.h"

#include "transforms/quantize/Conversions.h"

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_FOLDCONVERSIONS
#include "transforms/quantize/Passes.h.inc"

namespace {

class FoldConversions : public impl::FoldConversionsBase<FoldConversions> {
  void runOnOperation() override {
    llvm::for_each(getOperation().getOps<func::FuncOp>(), foldConversions);
  }
};

} // namespace

} // namespace tac::quantize
