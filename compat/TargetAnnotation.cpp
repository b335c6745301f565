#include "compat/Passes.h"

using namespace mlir;

namespace tac::compat {

#define GEN_PASS_DEF_TARGETANNOTATION
#include "compat/Passes.h.inc"

namespace {

class TargetAnnotation : public impl::TargetAnnotationBase<TargetAnnotation> {
public:
  using TargetAnnotationBase::TargetAnnotationBase;

private:
  LogicalResult runUnder(Operation *root) override {
    FailureOr<SmallVector<int>> devices = devicesNamed(*deviceSpecs);
    if (failed(devices))
      return failure();
    Legalizer legalizer(*settings, nullptr);
    root->walk([&](Operation *op) {
      if (!isPlaceable(op) || op->hasAttr(kSkipAnnotation))
        return;
      auto runnable = dyn_cast<tfl::Operator>(op);
      const int *first = llvm::find_if(
          *devices, [&](int d) { return runnable && !legalizer.whyNot(runnable, d); });
      int device = first == devices->end() ? system().host : *first;
      op->setDiscardableAttr(tfl::kDevice, legalizer.nameOf(device, &getContext()));
      op->setDiscardableAttr(tfl::kInferenceType,
                             StringAttr::get(&getContext(), tfl::inferenceTypeOf(op)));
    });
    return success();
  }
};

} // namespace

} // namespace tac::compat
