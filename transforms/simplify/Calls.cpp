#include "transforms/simplify/Calls.h"

#include "dialect/Bodies.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac {

llvm::MapVector<func::FuncOp, SmallVector<func::CallOp, 1>> calledFunctions(ModuleOp module,
                                                                            bool includesPublic) {
  llvm::DenseSet<StringAttr> subgraphs;
  for (const tfl::Signature &signature : tfl::signaturesOf(module))
    subgraphs.insert(signature.function.getAttr());
  SmallVector<func::CallOp> calls;
  module.walk([&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      calls.push_back(call);
    else if (isa<tfl::Operator>(op))
      subgraphs.insert_range(tfl::bodyNames(op));
  });

  SymbolTable symbols(module);
  llvm::MapVector<func::FuncOp, SmallVector<func::CallOp, 1>> result;
  for (func::CallOp call : calls) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
    if (callee && !callee.isExternal() && !subgraphs.contains(callee.getSymNameAttr()) &&
        (includesPublic || callee.isPrivate() || tfl::isPartition(callee)))
      result[callee].push_back(call);
  }
  return result;
}

Copier::Copier(ModuleOp module) : nextId(0) {
  module.walk([&](Operation *op) {
    if (auto id = dyn_cast_or_null<IntegerAttr>(op->getDiscardableAttr(tfl::kCopyId)))
      nextId = std::max<int64_t>(nextId.value_or(0), id.getValue().getLimitedValue(INT32_MAX) + 1);
  });
}

Operation *Copier::copy(OpBuilder &builder, Operation *op) {
  if (nextId && !op->getDiscardableAttr(tfl::kCopyId))
    op->setDiscardableAttr(tfl::kCopyId, builder.getI64IntegerAttr((*nextId)++));
  return builder.clone(*op);
}

Value Copier::copyConstant(OpBuilder &builder, Value constant) {
  Operation *original = constant.getDefiningOp();
  Value expanded =
      original->getNumOperands() == 0 ? nullptr : copyConstant(builder, original->getOperand(0));
  Operation *repeated = copy(builder, original);
  if (expanded)
    repeated->setOperand(0, expanded);
  return repeated->getResult(0);
}

BlockArgument addArgumentLike(func::FuncOp function, Value tensor,
                              SmallVectorImpl<DictionaryAttr> &attributes) {
  Builder builder(function.getContext());
  tfl::TensorFacts facts = tfl::factsOf(tensor);
  facts.name = nullptr;
  facts.data = nullptr;
  NamedAttrList list;
  if (DictionaryAttr record = tfl::writeRecord(builder.getContext(), facts); !record.empty())
    list.append(tfl::kArgumentFacts, record);
  attributes.push_back(list.getDictionary(builder.getContext()));
  StringRef name = tfl::tensorName(tensor);
  return function.front().addArgument(
      tensor.getType(),
      name.empty() ? builder.getUnknownLoc() : Location(NameLoc::get(builder.getStringAttr(name))));
}

} // namespace tac
