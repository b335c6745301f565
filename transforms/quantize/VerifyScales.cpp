#include "transforms/quantize/Passes.h"

#include "quantization/ScaleRules.h"

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_VERIFYSCALES
#include "transforms/quantize/Passes.h.inc"

namespace {

class VerifyScales : public impl::VerifyScalesBase<VerifyScales> {
  void runOnOperation() override {
    getOperation().walk([&](tfl::Operator op) {
      if (std::string fault = quantization::whyScalesAreIllegal(op); !fault.empty()) {
        op->emitError() << "this " << op.getBuiltinName() << " is not valid: " << fault;
        signalPassFailure();
      }
    });
  }
};

} // namespace

} // namespace tac::quantize
