#include "dialect/Interfaces.h"

#include "dialect/ModelFacts.h"
#include "dialect/ops/Opaque.h"

#include "dialect/Interfaces.cpp.inc"

using namespace mlir;

namespace tac::tfl {

llvm::StringMap<RegisteredOperationName> opsByBuiltin(MLIRContext &context) {
  context.loadDialect<TFLDialect>();
  llvm::StringMap<RegisteredOperationName> ops;
  for (RegisteredOperationName name : context.getRegisteredOperations()) {
    auto *model = name.getInterface<Operator>();
    if (!model || model->getFacts().builtin.empty())
      continue;
    // If two ops share a builtin, prefer the one that is named after it.
    auto [entry, isNew] = ops.try_emplace(model->getFacts().builtin, name);
    if (!isNew && name.stripDialect() == entry->first())
      entry->second = name;
  }
  return ops;
}

std::optional<RegisteredOperationName> opOfBuiltin(StringRef builtin, MLIRContext &context) {
  context.loadDialect<TFLDialect>();
  auto name = RegisteredOperationName::lookup(("tfl." + builtin).str(), &context);
  auto *model = name ? name->getInterface<Operator>() : nullptr;
  return model && model->getFacts().builtin == builtin ? name : std::nullopt;
}

std::vector<StringRef> builtinNames(MLIRContext &context) {
  std::vector<StringRef> names(std::begin(GenericOp::kKnownKinds),
                               std::end(GenericOp::kKnownKinds));
  for (const auto &entry : opsByBuiltin(context))
    names.push_back(entry.second.getInterface<Operator>()->getFacts().builtin);
  llvm::sort(names);
  return names;
}

std::string builtinSpelling(StringRef name) {
  name = name.trim();
  name.consume_front_insensitive("tfl.");
  return name.lower();
}

bool isOfKind(Operator op, StringRef kind) {
  return op.getBuiltinName() == builtinSpelling(kind) || displayKind(op) == kind;
}

void forEachTensor(Operator op, function_ref<void(const OperatorTensor &)> visit) {
  const OperatorFacts &facts = op.getFacts();
  for (auto [position, operand] : llvm::enumerate(op->getOperands()))
    if (isa<TensorType>(operand.getType()))
      visit({operand, facts.operandRole(position), false, position});
  for (auto [position, result] : llvm::enumerate(op->getResults()))
    if (isa<TensorType>(result.getType()))
      visit({result, facts.resultRole(position), true, position});
}

Attribute optionOf(Operation *op, StringRef name) {
  if (Attribute own = op->getAttr(name))
    return own;
  auto options = op->getAttrOfType<DictionaryAttr>(kOptions);
  return options ? options.get(name) : nullptr;
}

StringRef displayKind(Operator op) {
  auto custom = dyn_cast<CustomOp>(op.getOperation());
  return custom ? custom.getCustomCode() : op.getBuiltinName();
}

} // namespace tac::tfl
