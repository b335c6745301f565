#include "transforms/placement/IoPlacement.h"

#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac {

bool isNamed(const IoPlacement &placement, ArrayRef<tfl::Signature> signatures,
             func::FuncOp function, unsigned position, bool isInput) {
  for (const tfl::Signature &signature : signatures) {
    ArrayAttr aliases = isInput ? signature.inputNames : signature.outputNames;
    ArrayRef<int32_t> positions = isInput ? signature.inputs : signature.outputs;
    for (auto [alias, named] : llvm::zip_equal(aliases.getAsValueRange<StringAttr>(), positions))
      if (signature.function.getAttr() == function.getSymNameAttr() &&
          std::cmp_equal(named, position) && placement.name.matches(alias))
        return true;
  }
  return placement.name.matches(tfl::tensorName(
      isInput ? function.getArgument(position) : function.front().back().getOperand(position)));
}

} // namespace tac
