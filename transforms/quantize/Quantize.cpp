#include "transforms/quantize/Passes.h"

#include "transforms/quantize/ScalePairs.h"

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_QUANTIZE
#include "transforms/quantize/Passes.h.inc"

namespace {

class Quantize : public impl::QuantizeBase<Quantize> {
public:
  Quantize(std::optional<Options> options, FormatPolicy policy)
      : given(std::move(options)), policy(std::move(policy)) {}

private:
  void runOnOperation() override {
    FailureOr<Scheme> named = schemeNamed(scheme, /*needsRanges=*/false, getContext());
    quantization::WeightStore own(&getContext());
    quantization::WeightStore &store = given && given->weights ? *given->weights : own;
    if (failed(named) ||
        failed(quantizeModel(getOperation(), given.value_or(Options{*named}), store, policy)))
      signalPassFailure();
  }

  std::optional<Options> given;
  FormatPolicy policy;
};

} // namespace

std::unique_ptr<Pass> createQuantize(std::optional<Options> options, FormatPolicy policy) {
  return std::make_unique<Quantize>(std::move(options), std::move(policy));
}

} // namespace tac::quantize
