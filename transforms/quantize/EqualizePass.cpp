#include "transforms/quantize/Passes.h"

#include "transforms/quantize/Equalize.h"
#include "transforms/quantize/ScalePairs.h"

using namespace mlir;

namespace tac::quantize {

#define GEN_PASS_DEF_EQUALIZE
#include "transforms/quantize/Passes.h.inc"

namespace {

class Equalize : public impl::EqualizeBase<Equalize> {
public:
  explicit Equalize(std::optional<Options> options) : given(std::move(options)) {}

private:
  void runOnOperation() override {
    FailureOr<Scheme> named = schemeNamed(scheme, /*needsRanges=*/false, getContext());
    if (failed(named))
      return signalPassFailure();
    quantization::WeightStore own(&getContext());
    equalizeChannels(getOperation(), given.value_or(Options{*named}),
                     given && given->weights ? *given->weights : own,
                     /*mayStayFloat=*/given.has_value());
  }

  std::optional<Options> given;
};

} // namespace

std::unique_ptr<Pass> createEqualize(std::optional<Options> options) {
  return std::make_unique<Equalize>(std::move(options));
}

} // namespace tac::quantize
