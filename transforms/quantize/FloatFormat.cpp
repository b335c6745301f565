// The float format of a quantized op.
#include "transforms/quantize/OpFormat.h"

#include "dialect/Constants.h"
#include "dialect/ops/Layers.h"
#include "transforms/rewrites/ToFloat.h"

using namespace mlir;

namespace tac::quantize {

/// Restores a fused ReLU that a converter dropped because the result's quantized range starts at
/// zero and clamps in the same way. Fails if no fused activation matches the range.
static LogicalResult restoreActivation(tfl::Operator op, OpFormat &format) {
  constexpr StringLiteral kActivation = "fused_activation_function";
  constexpr double kTolerance = 0.02;
  auto own = quantization::parametersOf(op->getResult(0).getType());
  if (!own || own->first.zeroPoint != own->second.least() ||
      op.getQuantizationSpec().keepsScale() ||
      op->getAttrOfType<StringAttr>(kActivation) != StringAttr::get(op.getContext(), "NONE"))
    return success();
  double top = quantization::representedRange(own->first, own->second).max;
  format.options.emplace_back(
      kActivation, StringAttr::get(op.getContext(), top < 6 * (1 + kTolerance) ? "RELU6" : "RELU"));
  return failure(std::abs(top - 1) < kTolerance);
}

std::optional<OpFormat> OpFormat::inFloat(tfl::Operator op, quantization::WeightStore &store) {
  auto dense = dyn_cast<tfl::FullyConnectedOp>(*op);
  if (llvm::none_of(op->getOperands(), tfl::isQuantized) || !isRestatable(op) ||
      op->hasTrait<tfl::trait::Converts>() || (dense && dense.getWeightsFormat() != "DEFAULT"))
    return std::nullopt;
  Type real = Float32Type::get(op.getContext());
  OpFormat format = unchanged(op);
  bool fits = true;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    Value value = tensor.value;
    if (isFloat32(value) ||
        (tensor.isResult ? !tfl::isQuantized(value) : tensor.role == tfl::Role::Index))
      return;
    if (tfl::isQuantized(value) && store.floats(value))
      format.operands[tensor.position] = {real, store.convert(value, real)};
    else if (tfl::isConstant(value) || tensor.role == tfl::Role::Bias ||
             !rewrites::isConvertibleToFloat(value, /*isResult=*/true))
      fits = false;
    else
      (tensor.isResult ? format.results[tensor.position]
                       : format.operands[tensor.position].element) = real;
  });
  format.removedOptions = {"quantized_bias_type"};
  return fits && succeeded(restoreActivation(op, format)) ? std::optional(format) : std::nullopt;
}

} // namespace tac::quantize
