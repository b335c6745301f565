#include "transforms/placement/SignatureLimits.h"

#include "dialect/DynamicSizes.h"
#include "dialect/ElementTypes.h"
#include "dialect/Interfaces.h"
#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac {

static bool hasUnfitType(Value tensor) {
  switch (tfl::elementOf(tensor.getType()).value_or(tfl::Element::F32)) {
  case tfl::Element::BF16:
  case tfl::Element::I2:
  case tfl::Element::Variant:
    return true;
  case tfl::Element::Resource:
    // A handle op is duplicated in each partition instead.
    return !tensor.getDefiningOp<tfl::HandleOp>();
  case tfl::Element::String:
    // A scalar string input silently gets the wrong value.
    return tfl::storedShape(tensor).empty();
  default:
    return false;
  }
}

llvm::DenseSet<Value> tensorsUnfitForSignatures(const tfl::Subgraphs &subgraphs) {
  // A tensor that is sized at run time cannot be returned if it turns out to be empty.
  llvm::DenseSet<Value> unfit = tfl::runTimeSizesOf(subgraphs).origins;
  for (func::FuncOp function : subgraphs.inFileOrder())
    for (tfl::Operator op : function.getOps<tfl::Operator>())
      unfit.insert_range(llvm::make_filter_range(op->getResults(), hasUnfitType));
  return unfit;
}

} // namespace tac
