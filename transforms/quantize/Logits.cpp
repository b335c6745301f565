#include "transforms/quantize/Logits.h"

#include "dialect/TensorFacts.h"
#include "dialect/ops/Layers.h"

using namespace mlir;

namespace tac::quantize {

double doubtOf(Operation *softmax) {
  constexpr double kFullDoubt = 0.1;
  DenseF32ArrayAttr seen = tfl::factsOf(softmax->getResult(0)).observedRange;
  return seen && seen.size() == 2 ? std::clamp((1 - seen[1]) / kFullDoubt, 0.0, 1.0) : 0;
}

/// Returns the tensor's only user, looking through a few ops that only move its elements.
static Operation *soleConsumerOf(Value tensor) {
  constexpr int kMostMoves = 4;
  for (int step = 0; step <= kMostMoves && tensor.hasOneUse(); ++step) {
    auto op = dyn_cast<tfl::Operator>(*tensor.user_begin());
    if (!op || op.getQuantizationSpec().rule != tfl::ScaleRule::Moves || op->getNumResults() != 1)
      return *tensor.user_begin();
    tensor = op->getResult(0);
  }
  return nullptr;
}

quantization::Range withRoomForLogits(Value tensor, quantization::Range range) {
  // Logits within a narrower range lose little if they are clipped. The room costs 3.5 dB of this
  // one rounding.
  constexpr double kLeastWidth = 9, kRoom = 0.5;
  auto softmax = dyn_cast_or_null<tfl::SoftmaxOp>(soleConsumerOf(tensor));
  if (!softmax || range.width() * softmax.getBeta().convertToDouble() < kLeastWidth)
    return range;
  Operation *end = soleConsumerOf(softmax->getResult(0));
  if (end && end->hasTrait<OpTrait::IsTerminator>())
    range.max += kRoom * doubtOf(softmax) * range.width();
  return range;
}

} // namespace tac::quantize
