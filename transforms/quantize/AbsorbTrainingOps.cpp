#include "transforms/quantize/Passes.h"

#include "dialect/ModelFacts.h"
#include "transforms/quantize/QuantizeModel.h"

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_ABSORBTRAININGOPS
#include "transforms/quantize/Passes.h.inc"

namespace {

class AbsorbTrainingOps : public impl::AbsorbTrainingOpsBase<AbsorbTrainingOps> {
  void runOnOperation() override {
    quantization::WeightStore store(&getContext());
    // An offline memory plan has no room for new tensors.
    if (!tfl::hasMetadata(getOperation(), tfl::kArenaPlanEntry))
      absorbTrainingOps(getOperation(), store);
  }
};

} // namespace

} // namespace tac::quantize
