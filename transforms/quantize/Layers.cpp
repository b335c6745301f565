#include "transforms/quantize/Layers.h"

#include "dialect/Constants.h"
#include "dialect/ops/Indexing.h"

using namespace mlir;

namespace tac::quantize {

std::optional<Layer> Layer::of(Operation *op) {
  Layer layer{dyn_cast_or_null<tfl::Operator>(op)};
  if (!layer.op || layer.op.getQuantizationSpec().rule != tfl::ScaleRule::Product)
    return std::nullopt;
  for (OpOperand &use : op->getOpOperands()) {
    tfl::Role role = layer.op.getFacts().operandRole(use.getOperandNumber());
    layer.input = role == tfl::Role::Data ? &use : layer.input;
    layer.weights = role == tfl::Role::Weights ? &use : layer.weights;
    layer.bias = role == tfl::Role::Bias ? &use : layer.bias;
  }
  bool hasWeights = layer.weights && isa<TensorType>(layer.weights->get().getType()) &&
                    tfl::isConstant(layer.weights->get());
  return hasWeights && layer.input ? std::optional(layer) : std::nullopt;
}

std::optional<size_t> Layer::axis() const {
  int own = tfl::Operator(op).getQuantizationSpec().weightAxis;
  return own < 0 ? std::nullopt : std::optional<size_t>(own);
}

Value Layer::biasValue() const {
  return bias && isa<TensorType>(bias->get().getType()) ? bias->get() : nullptr;
}

OpOperand *tableOf(Operation *op) {
  if (!isa<tfl::GatherOp, tfl::EmbeddingLookupOp>(op))
    return nullptr;
  OpOperand &table = op->getOpOperand(isa<tfl::GatherOp>(op) ? 0 : 1);
  return tfl::isConstant(table.get()) ? &table : nullptr;
}

WeightReaders::WeightReaders(ModuleOp module) {
  module.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (auto type = dyn_cast<RankedTensorType>(use.get().getType());
          type && type.getRank() > 1 && tfl::isConstant(use.get()) && !tfl::expandsConstant(op))
        uses[quantization::WeightStore::keyOf(use.get())].push_back(&use);
  });
}

ArrayRef<OpOperand *> WeightReaders::of(Value constant) const {
  auto found = uses.find(quantization::WeightStore::keyOf(constant));
  return found == uses.end() ? ArrayRef<OpOperand *>() : found->second;
}

Operation *WeightReaders::soleLayerOf(Value constant) const {
  Operation *sole = nullptr;
  for (OpOperand *use : of(constant))
    if (std::optional<Layer> layer = Layer::of(use->getOwner());
        layer && layer->weights == use && std::exchange(sole, use->getOwner()))
      return nullptr;
  return sole;
}

Operation *WeightReaders::layerTiedTo(Operation *lookup) const {
  OpOperand *table = tableOf(lookup);
  return table ? soleLayerOf(table->get()) : nullptr;
}

bool WeightReaders::isLookedUp(Value constant) const {
  return llvm::any_of(of(constant), [](OpOperand *use) { return tableOf(use->getOwner()) == use; });
}

} // namespace tac::quantize
