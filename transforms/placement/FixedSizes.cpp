#include "transforms/placement/FixedSizes.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac {

namespace {

/// Sets the dynamic dimensions of the ops' tensors to their stored sizes, until it is destroyed.
class StaticShapes {
public:
  explicit StaticShapes(ArrayRef<tfl::Operator> ops) {
    for (tfl::Operator op : ops)
      tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
        Value value = tensor.value;
        auto type = dyn_cast<RankedTensorType>(value.getType());
        if (!type || type.hasStaticShape())
          return;
        original.emplace_back(value, type);
        value.setType(type.clone(llvm::to_vector_of<int64_t>(tfl::storedShape(value))));
      });
  }
  StaticShapes(const StaticShapes &) = delete;
  StaticShapes &operator=(const StaticShapes &) = delete;
  ~StaticShapes() {
    for (auto [value, type] : original)
      value.setType(type);
  }

  bool changesAny() const { return !original.empty(); }

private:
  SmallVector<std::pair<Value, Type>> original;
};

} // namespace

bool FixedSizeAdvisor::wouldApply(const Rewrite &rewrite, ArrayRef<tfl::Operator> ops,
                                  int device) const {
  if (llvm::none_of(ops, [&](tfl::Operator op) { return legalizer.canBeResized(op); }))
    return false;
  StaticShapes fixed(ops);
  return legalizer.rewriteForFixedSizes(device, rewrite, ops) != nullptr;
}

bool FixedSizeAdvisor::wouldHelp(tfl::Operator op, int device, const Refusal &refusal) {
  if (legalizer.hasRunTimeSizes(op) || tfl::expandsConstant(op))
    return false;
  bool isAcceptedIfStatic = false;
  if (StaticShapes fixed(op); fixed.changesAny())
    isAcceptedIfStatic = !legalizer.whyNot(op, device);
  if (isAcceptedIfStatic)
    return legalizer.canBeResized(op);
  return mayRewrite && llvm::any_of(settings.rewrites[device], [&](const EnabledRewrite &choice) {
           const Rewrite &rewrite = *choice.rewrite;
           if (!Legalizer::mayHelp(rewrite, refusal))
             return false;
           if (auto known = groupAnswers.find({op, device});
               rewrite.group && known != groupAnswers.end())
             return known->second;
           SmallVector<tfl::Operator> ops = rewrite.opsWith(op);
           bool applies = wouldApply(rewrite, ops, device);
           if (rewrite.group)
             for (tfl::Operator member : ops)
               groupAnswers[{member, device}] = applies;
           return applies;
         });
}

} // namespace tac
