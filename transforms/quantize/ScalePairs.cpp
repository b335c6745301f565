#include "transforms/quantize/ScalePairs.h"

#include "dialect/Constants.h"
#include "support/Text.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::quantize {

/// Marks the `quantize` of a pair that only records a scale, as opposed to a pair from training.
static constexpr StringLiteral kStatesScale = "tac.states_scale";

void addPairs(ModuleOp module, function_ref<Type(Value)> typeOf) {
  SmallVector<Value> tensors;
  module.walk([&](Block *block) {
    llvm::append_range(tensors, block->getArguments());
    for (Operation &op : *block)
      llvm::append_range(tensors, op.getResults());
  });
  OpBuilder builder(module.getContext());
  auto isQuantizer = [](Operation *user) {
    return user->getNumResults() == 1 && producerOf(user->getResult(0), "quantize");
  };
  for (Value tensor : tensors) {
    if (!isFloat32(tensor) || tfl::isConstant(tensor) || producerOf(tensor, "dequantize") ||
        llvm::all_of(tensor.getUsers(), isQuantizer) || !typeOf(tensor))
      continue;
    builder.setInsertionPointAfterValue(tensor);
    Value rounded = createConversion(builder, tensor, typeOf(tensor));
    rounded.getDefiningOp()->setDiscardableAttr(kStatesScale, builder.getUnitAttr());
    tensor.replaceAllUsesExcept(createConversion(builder, rounded, builder.getF32Type()),
                                rounded.getDefiningOp());
  }
}

llvm::DenseMap<Value, Type> takePairs(ModuleOp module) {
  llvm::DenseMap<Value, Type> types;
  SmallVector<Operation *> pairs;
  module.walk([&](tfl::Operator op) {
    tfl::Operator first =
        op.getBuiltinName() == "dequantize" ? producerOf(op->getOperand(0), "quantize") : nullptr;
    if (first && first->hasAttr(kStatesScale) && first->hasOneUse() &&
        first->getOperand(0).getType() == op->getResult(0).getType() &&
        quantization::parametersOf(op->getOperand(0).getType()))
      pairs.push_back(op);
  });
  for (Operation *second : llvm::reverse(pairs)) {
    Operation *first = second->getOperand(0).getDefiningOp();
    types.erase(second->getResult(0));
    types[first->getOperand(0)] = getElementTypeOrSelf(first->getResult(0));
    second->getResult(0).replaceAllUsesWith(first->getOperand(0));
    second->erase();
    first->erase();
  }
  return types;
}

FailureOr<Scheme> schemeNamed(StringRef name, bool needsRanges, MLIRContext &context) {
  ArrayRef<StringRef> names =
      ArrayRef(kSchemeNames).take_front(needsRanges ? 3 : kSchemeNames.size());
  if (const StringRef *found = llvm::find(names, name); found != names.end())
    return static_cast<Scheme>(found - names.begin());
  return emitError(UnknownLoc::get(&context))
         << "unknown scheme " << quote(name) << "; " << suggest(name, names);
}

} // namespace tac::quantize
