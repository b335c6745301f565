#include "transforms/quantize/VariableScales.h"

#include "dialect/Constants.h"
#include "transforms/quantize/Conversions.h"

using namespace mlir;

namespace tac::quantize {

using quantization::Range;

/// Returns the tensors that are written to the variable, or are joined to its elements on their way
/// back to it. `moved` are the tensors on that way, which are left out.
static SetVector<Value> valuesEntering(const Variable &variable, const SetVector<Value> &moved) {
  SetVector<Value> entering;
  entering.insert_range(variable.writtenValues());
  for (Value tensor : moved)
    if (Operation *op = tensor.getDefiningOp())
      for (Value operand : op->getOperands())
        if (isFloat32(operand) && !tfl::isConstant(operand))
          entering.insert(operand);
  entering.set_subtract(moved);
  return entering;
}

Type existingTypeOf(const Variables &variables, const Variable &variable, RangeOf rangeOf,
                    quantization::Storage storage) {
  llvm::SmallSetVector<Type, 2> types;
  for (Value tensor : valuesEntering(variable, variables.movedValuesOf(variable))) {
    if (tfl::isConstant(tensor) && rangeOf(tensor) == Range())
      continue;
    tfl::Operator conversion = tfl::isConstant(tensor) ? nullptr : producerOf(tensor, "dequantize");
    auto own =
        conversion ? quantization::parametersOf(conversion->getOperand(0).getType()) : std::nullopt;
    if (!own || own->second.bits != storage.bits)
      return nullptr;
    types.insert(quantization::typeOf(quantization::recast(own->first, own->second, storage),
                                      storage, tensor.getContext()));
  }
  return types.size() == 1 ? types.front() : nullptr;
}

SharedRange SharedRange::of(const Variables &variables, const Variable &variable, RangeOf rangeOf) {
  // The other readers of a tensor may lose one bit to save a requantization.
  constexpr double kMostWidening = 2;
  SetVector<Value> moved = variables.movedValuesOf(variable);
  SetVector<Value> held = valuesEntering(variable, moved);
  held.insert_range(moved);
  SharedRange shared;
  for (Value tensor : held)
    shared.range = shared.range.joined(rangeOf(tensor).value_or(Range()));
  for (Value tensor : held)
    if (std::optional<Range> own = rangeOf(tensor);
        own && !tfl::isConstant(tensor) &&
        (tensor.hasOneUse() || moved.contains(tensor) ||
         shared.range.width() <= kMostWidening * own->joined({}).width()))
      shared.tensors.push_back(tensor);
  return shared;
}

} // namespace tac::quantize
