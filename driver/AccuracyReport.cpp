#include "driver/AccuracyReport.h"

#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"

#include <map>

using namespace mlir;

namespace tac {

std::optional<report::Accuracy> takeAccuracy(ModuleOp module) {
  auto expected = tfl::readRecord<tfl::ExpectedAccuracy>(module->removeAttr(tfl::kAccuracy));
  if (!expected.snrDb)
    return std::nullopt;
  report::Accuracy accuracy{.snrDb = expected.snrDb.getValueAsDouble(),
                            .isMeasured = static_cast<bool>(expected.isMeasured)};
  if (expected.floorDb)
    accuracy.floorDb = expected.floorDb.getValueAsDouble();
  auto key = StringAttr::get(module.getContext(), tfl::kWidened);
  module.walk([&](tfl::Operator op) {
    if (!op->getDiscardableAttr(key))
      return;
    auto own = tfl::readRecord<tfl::WidenedOp>(op->removeDiscardableAttr(key));
    if (own.scheme && own.reason && own.narrowSnrDb)
      accuracy.widened.push_back({tfl::displayKind(op).str(), tfl::opName(op).str(),
                                  own.scheme.str(), own.reason.str(),
                                  own.narrowSnrDb.getValueAsDouble()});
  });
  std::multimap<double, report::WidenedOp> sorted;
  for (report::WidenedOp &own : accuracy.widened)
    sorted.emplace(own.narrowSnrDb, std::move(own));
  llvm::move(llvm::make_second_range(sorted), accuracy.widened.begin());
  return accuracy;
}

} // namespace tac
