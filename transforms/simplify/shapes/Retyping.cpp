#include "transforms/simplify/shapes/Retyping.h"

#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac::shapes {

/// Returns the shape with each dynamic dimension replaced by its size in `earlier`, or by 1 if the
/// ranks differ.
static DenseI32ArrayAttr fillIn(const Shape &shape, ArrayRef<int64_t> earlier,
                                MLIRContext *context) {
  SmallVector<int32_t> sizes;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    int64_t fallback = earlier.size() == shape.size() ? earlier[axis] : 1;
    sizes.push_back(static_cast<int32_t>(ShapedType::isDynamic(size) ? fallback : size));
  }
  return DenseI32ArrayAttr::get(context, sizes);
}

void setShape(Value tensor, const std::optional<Shape> &shape) {
  auto type = cast<TensorType>(tensor.getType());
  MLIRContext *context = type.getContext();
  tfl::TensorFacts facts = tfl::factsOf(tensor);
  Shape working = tfl::workingShape(tensor);
  facts.shapeSignature = nullptr;
  if (!shape) {
    facts.shape = nullptr;
    tensor.setType(UnrankedTensorType::get(type.getElementType()));
    return tfl::setFacts(tensor, facts);
  }
  // A dynamic dimension keeps its stored size, which the runtime replaces before it is used.
  DenseI32ArrayAttr stored = fillIn(*shape, tfl::storedShape(tensor), context);
  DenseI32ArrayAttr observed = fillIn(*shape, working, context);
  facts.shape = stored == fillIn(*shape, {}, context) ? nullptr : stored;
  facts.observedShape = observed == stored ? nullptr : observed;
  if (facts.channelMeans && !shape->empty() &&
      facts.channelMeans.size() != observed.asArrayRef().back())
    facts.channelMeans = nullptr;
  tensor.setType(RankedTensorType::get(*shape, type.getElementType()));
  tfl::setFacts(tensor, facts);
  if (Operation *quantize = tensor.getDefiningOp(); quantize && quantize->hasAttr("qtype"))
    quantize->setAttr("qtype", TypeAttr::get(tensor.getType()));
}

void updateFunctionTypes(ModuleOp module, const tfl::Subgraphs &subgraphs) {
  for (func::FuncOp function : subgraphs.callersFirst())
    function.setType(FunctionType::get(module.getContext(), function.front().getArgumentTypes(),
                                       function.front().getTerminator()->getOperandTypes()));
  module.walk([&](func::CallOp call) {
    if (!tfl::isForwardingCall(call))
      return;
    FunctionType type = subgraphs.lookup(call.getCalleeAttr().getAttr()).getFunctionType();
    for (auto [operand, own] : llvm::zip_equal(call.getOperands(), type.getInputs()))
      operand.setType(own);
    for (auto [result, own] : llvm::zip_equal(call.getResults(), type.getResults()))
      result.setType(own);
  });
}

} // namespace tac::shapes
