#include "transforms/quantize/Passes.h"

#include "transforms/quantize/ScalePairs.h"

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_FUSEPAIRS
#include "transforms/quantize/Passes.h.inc"

namespace {

class FusePairs : public SchemePass<impl::FusePairsBase<FusePairs>> {
public:
  using SchemePass::SchemePass;

private:
  LogicalResult run(ModuleOp module, const Options &options,
                    quantization::WeightStore &store) override {
    return quantizeModel(module, options, store, /*policy=*/{}, takePairs(module));
  }
};

} // namespace

} // namespace tac::quantize
