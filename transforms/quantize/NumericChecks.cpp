#include "transforms/quantize/NumericChecks.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "transforms/simplify/NumericVerify.h"

using namespace mlir;

namespace tac::quantize {

static StringAttr nameAfter(Value tensor, StringRef suffix) {
  return StringAttr::get(tensor.getContext(), tfl::tensorName(tensor) + suffix);
}

NumericChecks::NumericChecks(ModuleOp module, const OpFormats &formats, NumericVerify mode) {
  if (mode == NumericVerify::Off)
    return;
  SmallVector<tfl::Operator> ops;
  module.walk([&](tfl::Operator op) { ops.push_back(op); });
  IRMapping shadows;
  for (tfl::Operator op : ops) {
    // An op with side effects must not run twice, so the float copies use its original result.
    bool followsCopy =
        llvm::any_of(op->getOperands(), [&](Value v) { return shadows.contains(v); });
    if ((!formats.contains(op) && !followsCopy) || !isMemoryEffectFree(op))
      continue;
    OpBuilder builder(op);
    Operation *copy = builder.clone(*op, shadows);
    copy->removeDiscardableAttr(tfl::kControlId);
    for (auto [result, own] : llvm::zip_equal(op->getResults(), copy->getResults()))
      tfl::rename(own, nameAfter(result, "/reference"));
    if (mode == NumericVerify::Layer)
      shadows.clear();
    if (formats.contains(op))
      copies.emplace_back(op, copy);
  }
}

void NumericChecks::connect() {
  constexpr float kUsualTolerance = 5;
  for (auto [op, copy] : copies) {
    OpBuilder builder(op->getContext());
    builder.setInsertionPointAfter(op);
    for (auto [result, reference] : llvm::zip_equal(op->getResults(), copy->getResults()))
      if (tfl::isQuantized(result))
        createNumericVerify(builder, NameLoc::get(nameAfter(result, "/NumericVerify")),
                            reference.getType(), {result, reference}, kUsualTolerance,
                            /*failsOutside=*/false);
  }
}

} // namespace tac::quantize
