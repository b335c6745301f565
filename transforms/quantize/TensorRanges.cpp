#include "transforms/quantize/TensorRanges.h"

#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/Eligibility.h"
#include "transforms/quantize/Logits.h"
#include "transforms/quantize/Measurements.h"
#include "transforms/quantize/Variables.h"

using namespace mlir;

namespace tac::quantize {

using quantization::Range;

std::optional<Range> TensorRanges::of(Value tensor) const {
  if (auto known = overrides.find(tensor); known != overrides.end())
    return known->second;
  if (!isFloat32(tensor))
    return std::nullopt;
  if (store.floats(tensor))
    return store.ranges(tensor, std::nullopt).front();
  std::optional<Range> recorded = recordedRange(tensor);
  return recorded ? recorded : ofSelectedConstants(tensor);
}

std::optional<Range> TensorRanges::forScale(Value tensor) const {
  std::optional<Range> range = of(tensor);
  if (!range || overrides.contains(tensor))
    return range;
  return withRoomForLogits(tensor, storage.bits == 8 ? clippedRange(tensor, *range)
                                                     : paddedRange(tensor, *range));
}

/// Returns the range of a tensor that only selects from constants. The runtime may compute it at
/// load time, so calibration may not have recorded it.
std::optional<Range> TensorRanges::ofSelectedConstants(Value tensor) const {
  auto op = tensor.getDefiningOp<tfl::Operator>();
  if (!op || !op.getQuantizationSpec().keepsScale() || accessesVariable(op))
    return std::nullopt;
  Range all;
  for (const tfl::OperatorTensor &input : floatTensorsOf(op)) {
    if (!input.isResult && !store.floats(input.value))
      return std::nullopt;
    if (!input.isResult)
      all = all.joined(store.ranges(input.value, std::nullopt).front());
  }
  return all;
}

} // namespace tac::quantize
