#include "transforms/quantize/Passes.h"

#include "transforms/quantize/ScalePairs.h"

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_QUANTIZE
#include "transforms/quantize/Passes.h.inc"

namespace {

class Quantize : public impl::QuantizeBase<Quantize> {
public:
  explicit Quantize(std::optional<Options> options) : given(std::move(options)) {}

private:
  void runOnOperation() override {
    FailureOr<Scheme> named = schemeNamed(scheme, /*needsRanges=*/false, getContext());
    quantization::WeightStore own(&getContext());
    quantization::WeightStore &store = given && given->weights ? *given->weights : own;
    if (failed(named) ||
        failed(quantizeModel(getOperation(), given.value_or(Options{*named}), store)))
      signalPassFailure();
  }

  std::optional<Options> given;
};

} // namespace

std::unique_ptr<Pass> createQuantize(std::optional<Options> options) {
  return std::make_unique<Quantize>(std::move(options));
}

} // namespace tac::quantize
