// Finds the constants that count against a device's `max_weight_bytes`.
#include "transforms/placement/Weights.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/TensorFacts.h"
#include "transforms/placement/Implementations.h"

using namespace mlir;

namespace tac {

using Visit = function_ref<void(const void *, uint64_t)>;

static void visitElements(ElementsAttr elements, Visit visit) {
  if (!elements)
    return;
  if (std::optional<StringRef> bytes = tfl::getBytes(elements))
    return visit(bytes->data(), bytes->size());
  uint64_t bits = tfl::bitWidth(tfl::elementOf(elements.getType()).value_or(tfl::Element::F32));
  visit(elements.getAsOpaquePointer(), llvm::divideCeil(elements.getNumElements() * bits, 8));
}

static void visitTensor(const tfl::TensorFacts &facts, Visit visit) {
  visitElements(facts.data, visit);
  if (facts.externalBuffer)
    visit(facts.externalBuffer.getAsOpaquePointer(), facts.externalBuffer.getLength());
  for (DictionaryAttr detached : {facts.blockScales, facts.blockZeroPoints})
    if (detached)
      visitTensor(tfl::readRecord<tfl::TensorFacts>(detached), visit);
  if (facts.sparsity)
    for (tfl::DimensionMetadataAttr dimension : facts.sparsity.getDimMetadata())
      for (Attribute indices : {dimension.getSegments(), dimension.getIndices()})
        visitElements(dyn_cast<ElementsAttr>(indices), visit);
}

void forEachWeight(Operation *op, function_ref<void(const void *, int64_t)> visit) {
  // The cap keeps sums within 64 bits.
  constexpr uint64_t kLargest = uint64_t{1} << 45;
  for (Value operand : op->getOperands())
    if (tfl::isConstant(operand))
      visitTensor(tfl::describeTensor(tfl::constantSource(operand)->getResult(0)),
                  [&](const void *identity, uint64_t bytes) {
                    visit(identity, static_cast<int64_t>(std::min(bytes, kLargest)));
                  });
}

void addWeights(ModelProblem &model, Implementations &implementations) {
  solver::Problem &problem = model.problem;
  llvm::DenseMap<std::pair<const void *, int64_t>, size_t> indices;
  auto addWeightsOf = [&](solver::Use use) {
    for (tfl::Operator op : implementations.opsOf(use))
      forEachWeight(op, [&](const void *identity, int64_t bytes) {
        auto [entry, isNew] = indices.try_emplace({identity, bytes}, problem.weights.size());
        if (isNew)
          problem.weights.push_back({bytes, {}});
        if (auto &users = problem.weights[entry->second].users;
            users.empty() || users.back() != use)
          users.push_back(use);
      });
  };
  for (const solver::Sequence &sequence : problem.sequences)
    for (int node : sequence.nodes) {
      addWeightsOf({node});
      for (int variant : implementations.variantsOf(node)) {
        solver::Use use{node, variant};
        if (!implementations.rewriteOf(use).rewrite)
          addWeightsOf(use);
        else if (const DetachedRewrite *built =
                     problem.devices[implementations.deviceOf(use)].weightBytes
                         ? implementations.build(use)
                         : nullptr) {
          Preview preview(*built);
          addWeightsOf(use);
        }
      }
    }
}

} // namespace tac
