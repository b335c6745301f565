// What counts against a device's budget for weights.
#include "transforms/placement/Problem.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac {

namespace {

/// Bytes that tensors share are one weight, of the size that the file stores.
class WeightCounter {
public:
  explicit WeightCounter(solver::Problem &problem) : problem(problem) {}

  void addTensor(int node, const tfl::TensorFacts &facts) {
    addElements(node, facts.data);
    if (facts.externalBuffer)
      add(node, facts.externalBuffer.getAsOpaquePointer(), facts.externalBuffer.getLength());
    for (DictionaryAttr detached : {facts.blockScales, facts.blockZeroPoints})
      if (detached)
        addTensor(node, tfl::readRecord<tfl::TensorFacts>(detached));
    if (facts.sparsity)
      for (tfl::DimensionMetadataAttr dimension : facts.sparsity.getDimMetadata())
        for (Attribute indices : {dimension.getSegments(), dimension.getIndices()})
          addElements(node, dyn_cast<ElementsAttr>(indices));
  }

private:
  void addElements(int node, ElementsAttr elements) {
    if (!elements)
      return;
    if (std::optional<StringRef> bytes = tfl::getBytes(elements))
      return add(node, bytes->data(), bytes->size());
    uint64_t bits = tfl::bitWidth(tfl::elementOf(elements.getType()).value_or(tfl::Element::F32));
    add(node, elements.getAsOpaquePointer(), llvm::divideCeil(elements.getNumElements() * bits, 8));
  }

  void add(int node, const void *identity, uint64_t bytes) {
    // The cap keeps sums within 64 bits.
    constexpr uint64_t kLargest = uint64_t{1} << 45;
    auto [entry, isNew] = indices.try_emplace(identity, problem.weights.size());
    if (isNew)
      problem.weights.push_back({static_cast<int64_t>(std::min(bytes, kLargest)), {}});
    if (auto &users = problem.weights[entry->second].users; users.empty() || users.back() != node)
      users.push_back(node);
  }

  solver::Problem &problem;
  llvm::DenseMap<const void *, size_t> indices;
};

} // namespace

void addWeights(ModelProblem &model) {
  WeightCounter counter(model.problem);
  for (const solver::Sequence &sequence : model.problem.sequences)
    for (int node : sequence.nodes)
      for (Value operand : model.ops[node]->getOperands())
        if (tfl::isConstant(operand))
          counter.addTensor(node, tfl::describeTensor(tfl::constantSource(operand)->getResult(0)));
}

} // namespace tac
