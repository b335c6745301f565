#include "transforms/quantize/Passes.h"

#include "transforms/quantize/ScalePairs.h"

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_PROPAGATESCALES
#include "transforms/quantize/Passes.h.inc"

namespace {

class PropagateScales : public SchemePass<impl::PropagateScalesBase<PropagateScales>> {
public:
  using SchemePass::SchemePass;

private:
  LogicalResult run(ModuleOp module, const Options &options,
                    quantization::WeightStore &store) override {
    Scales scales = Scales::propagate(module, options, store, takePairs(module));
    addPairs(module, [&](Value tensor) { return scales.types.lookup(tensor); });
    return success();
  }
};

} // namespace

} // namespace tac::quantize
