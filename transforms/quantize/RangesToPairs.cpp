#include "transforms/quantize/Passes.h"

#include "transforms/quantize/ScalePairs.h"

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_RANGESTOPAIRS
#include "transforms/quantize/Passes.h.inc"

namespace {

class RangesToPairs : public SchemePass<impl::RangesToPairsBase<RangesToPairs>> {
public:
  using SchemePass::SchemePass;

private:
  LogicalResult run(ModuleOp module, const Options &options,
                    quantization::WeightStore &store) override {
    absorbTrainingOps(module, store);
    Scales scales = Scales::propagate(module, options, store);
    addPairs(module, [&](Value tensor) -> Type {
      auto op = tensor.getDefiningOp<tfl::Operator>();
      bool isRedundant = op && scales.mayQuantize(op) &&
                         (op.getQuantizationSpec().rule == tfl::ScaleRule::Fixed ||
                          (op.getQuantizationSpec().keepsScale() &&
                           floatTensorsOf(op).size() == 1 + op->getNumResults()));
      return isRedundant ? nullptr : scales.types.lookup(tensor);
    });
    return success();
  }
};

} // namespace

} // namespace tac::quantize
