#include "transforms/partition/FoldConstants.h"
#include "transforms/partition/Passes.h"
#include "transforms/simplify/Calls.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/Placement.h"

#include "mlir/IR/OperationSupport.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_FOLDCONSTANTS
#include "transforms/partition/Passes.h.inc"

namespace {

/// Whether the constant may be a shape, an axis or a quantized bias. A delegate accepts an op only
/// if it sees such operands as constants.
bool isFoldedByDefault(Value constant) {
  std::optional<tfl::Element> element = tfl::elementOf(constant.getType());
  if (element == tfl::Element::I64)
    return tfl::granularityOf(constant) == tfl::Granularity::NotQuantized;
  return element == tfl::Element::I32;
}

bool isSameConstant(Value a, Value b) {
  if (a == b)
    return true;
  Operation *first = a.getDefiningOp();
  Operation *second = b.getDefiningOp();
  if (!second || first->getName() != second->getName() || a.getType() != b.getType())
    return false;
  auto contents = [](Operation *op) {
    NamedAttrList attributes(op->getAttrDictionary());
    for (StringRef name : {tfl::kCopyId, tfl::kDevice, tfl::kPartition})
      attributes.erase(name);
    return attributes;
  };
  return contents(first) == contents(second) &&
         (first->getNumOperands() == 0 ||
          isSameConstant(first->getOperand(0), second->getOperand(0)));
}

bool fold(func::FuncOp function, ArrayRef<func::CallOp> calls, bool foldsAll, Copier &copier) {
  OpBuilder builder = OpBuilder::atBlockBegin(&function.front());
  llvm::DenseMap<Value, Value> copies;
  for (BlockArgument argument : function.getArguments()) {
    auto passedBy = [&](func::CallOp call) { return call.getOperand(argument.getArgNumber()); };
    Value constant = passedBy(calls.front());
    if (argument.use_empty() || !tfl::isConstant(constant) ||
        !(foldsAll || isFoldedByDefault(constant)) ||
        !llvm::all_of(calls, [&](func::CallOp c) { return isSameConstant(constant, passedBy(c)); }))
      continue;
    Value &copy = copies[constant];
    if (!copy)
      copy = copier.copyConstant(builder, constant);
    argument.replaceAllUsesWith(copy);
  }
  return !copies.empty();
}

class FoldConstants : public impl::FoldConstantsBase<FoldConstants> {
public:
  using FoldConstantsBase::FoldConstantsBase;

  void runOnOperation() override {
    Copier copier(getOperation());
    foldConstants(getOperation(), foldAllConstants, copier);
  }
};

} // namespace

void foldConstants(ModuleOp module, bool foldsAll, Copier &copier, bool includesPublic) {
  auto functions = calledFunctions(module, includesPublic);
  // A folded constant may be passed on to another function in turn.
  for (bool changed = true; changed;) {
    changed = false;
    for (auto &[function, calls] : functions)
      changed |= fold(function, calls, foldsAll, copier);
  }
}

} // namespace tac
