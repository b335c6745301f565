#include "quantization/ScaleRules.h"

#include "dialect/ElementTypes.h"
#include "quantization/Parameters.h"

#include <cmath>

using namespace mlir;

namespace tac::quantization {

namespace {

struct Tensors {
  explicit Tensors(tfl::Operator op) {
    tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
      if (tensor.role == tfl::Role::Data && tfl::isQuantized(tensor.value))
        (tensor.isResult ? results : inputs).push_back(tensor.value);
      weights = tensor.role == tfl::Role::Weights ? tensor.value : weights;
      bias = tensor.role == tfl::Role::Bias ? tensor.value : bias;
    });
  }

  SmallVector<Value, 2> inputs, results;
  Value weights, bias;
};

std::string faultOfData(Value tensor) {
  auto found = parametersOf(tensor.getType());
  if (!found)
    return "its data must have one scale, which is positive and finite";
  auto [parameters, storage] = *found;
  if (parameters.zeroPoint < storage.least() || parameters.zeroPoint > storage.most())
    return llvm::formatv("the zero point {0} is outside its storage", parameters.zeroPoint);
  return storage.bits == 16 && parameters.zeroPoint != 0 ? "16-bit data must have zero point 0"
                                                         : "";
}

std::string faultOfWeights(const Tensors &tensors, int axis) {
  tfl::Affine weights = tfl::affineOf(tensors.weights.getType());
  if (weights.scales.size() > 1 && weights.axis != axis)
    return llvm::formatv("its weights have scales along axis {0}, not {1}", weights.axis, axis);
  if (tfl::elementOf(tensors.weights.getType()) == tfl::Element::I8 &&
      tfl::firstNonZeroZeroPoint(tensors.weights))
    return "its signed weights must have zero point 0";
  if (!tensors.bias || !tfl::isQuantized(tensors.bias) || weights.scales.empty())
    return "";
  tfl::Affine bias = tfl::affineOf(tensors.bias.getType());
  if (tfl::firstNonZeroZeroPoint(tensors.bias))
    return "its bias must have zero point 0";
  double input = tfl::affineOf(tensors.inputs.front().getType()).scales.front();
  for (auto [channel, scale] : llvm::enumerate(bias.scales))
    if (double product = input * weights.scales[channel % weights.scales.size()];
        std::abs(scale - product) > 1e-3 * product)
      return llvm::formatv("its bias has the scale {0:e3}, where input times weights is {1:e3}",
                           scale, product);
  return "";
}

} // namespace

std::string whyScalesAreIllegal(tfl::Operator op) {
  const tfl::QuantizationSpec &spec = op.getQuantizationSpec();
  Tensors tensors(op);
  if (spec.rule == tfl::ScaleRule::None || tensors.inputs.empty() || tensors.results.empty())
    return "";
  auto all = llvm::to_vector(llvm::concat<Value>(tensors.inputs, tensors.results));
  for (Value tensor : all)
    if (std::string fault = faultOfData(tensor); !fault.empty())
      return fault;
  auto [result, storage] =
      parametersOf(all.back().getType()).value_or(std::pair<Parameters, Storage>());

  // The unsigned concatenation rescales its inputs.
  bool rescales = !storage.isSigned && op.getBuiltinName() == "concatenation";
  if (spec.keepsScale() && !rescales)
    for (Value tensor : all)
      if (parametersOf(tensor.getType()) != std::pair(result, storage))
        return "its data and results must share one scale and zero point";
  if (spec.rule == tfl::ScaleRule::Fixed)
    if (Parameters fixed = fixedParameters({spec.fixedRange[0], spec.fixedRange[1]}, storage);
        result != fixed)
      return llvm::formatv("its result must have scale 1/{0} and zero point {1}",
                           std::lround(1 / fixed.scale), fixed.zeroPoint);
  return spec.weightAxis >= 0 && tensors.weights ? faultOfWeights(tensors, spec.weightAxis) : "";
}

} // namespace tac::quantization
