// Common subexpression elimination. MLIR's own pass would keep ops apart whose tensors differ in
// their calibrated ranges, and would lose the names of outputs.
#include "transforms/simplify/steps/Steps.h"

#include "dialect/ops/Sources.h"

using namespace mlir;

namespace tac::simplify {

namespace {

/// Equal for equal constants, and otherwise the tensor's identity.
std::tuple<const void *, Type, Attribute> keyOf(Value operand) {
  Operation *source = operand.getDefiningOp();
  if (!isa_and_nonnull<tfl::ConstOp, tfl::QConstOp, tfl::NoValueOp>(source))
    return {operand.getAsOpaquePointer(), nullptr, nullptr};
  return {source->getAttr("value").getAsOpaquePointer(), operand.getType(),
          source->getRawDictionaryAttrs()};
}

struct SameComputation : llvm::DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *op) {
    llvm::hash_code hash = llvm::hash_combine(op->getName(), op->hashProperties());
    for (Value operand : op->getOperands())
      hash = llvm::hash_combine(hash, std::get<0>(keyOf(operand)));
    return hash;
  }

  static bool isEqual(Operation *a, Operation *b) {
    auto isOp = [](Operation *op) { return op != getEmptyKey() && op != getTombstoneKey(); };
    if (a == b || !isOp(a) || !isOp(b))
      return a == b;
    return a->getName() == b->getName() && llvm::equal(a->getResultTypes(), b->getResultTypes()) &&
           a->getName().compareOpProperties(a->getPropertiesStorage(), b->getPropertiesStorage()) &&
           llvm::equal(a->getOperands(), b->getOperands(),
                       [](Value own, Value other) { return keyOf(own) == keyOf(other); });
  }
};

} // namespace

void mergeRepeatedOps(func::FuncOp function, Graph &graph) {
  llvm::DenseSet<Operation *, SameComputation> earlier;
  for (tfl::Operator op : llvm::make_early_inc_range(function.getOps<tfl::Operator>())) {
    if (!graph.isPlain(op))
      continue;
    Operation *first = *earlier.insert(op).first;
    if (first == op || !Graph::mayMerge(first, op) ||
        !llvm::equal(first->getResults(), op->getResults(),
                     [&](Value same, Value old) { return graph.canStandIn(same, old); }))
      continue;
    Graph::absorb(first, op);
    std::ignore = graph.remove(op, first->getResults());
  }
}

} // namespace tac::simplify
