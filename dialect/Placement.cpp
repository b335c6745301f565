#include "dialect/Placement.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"

using namespace mlir;

namespace tac::tfl {

StringAttr reasonOf(Operation *op, StringAttr device) {
  auto reasons = op->getAttrOfType<DictionaryAttr>(kUnsupported);
  return reasons ? reasons.getAs<StringAttr>(device) : nullptr;
}

int32_t partitionNumberOf(func::FuncOp function) {
  // Copies of handles and expanded constants keep the numbers of earlier partitions.
  int32_t number = kNoPartition;
  for (Operation &op : function.getOps())
    if (!expandsConstant(&op))
      number = std::max(number, partitionOf(&op));
  return number;
}

/// Returns the element type that the op computes in: that of its first non-constant data operand,
/// or else of a constant one, or else of its result.
static std::optional<Element> dataElement(Operator op) {
  const OperatorFacts &facts = op.getFacts();
  std::optional<Element> ofConstant;
  for (OpOperand &operand : op->getOpOperands()) {
    if (facts.operandRole(operand.getOperandNumber()) != Role::Data)
      continue;
    std::optional<Element> element = elementOf(operand.get().getType());
    if (element && !isConstant(operand.get()))
      return element;
    ofConstant = ofConstant ? ofConstant : element;
  }
  if (ofConstant || op->getNumResults() == 0)
    return ofConstant;
  return elementOf(op->getResult(0).getType());
}

bool isHybrid(Operator op) {
  const OperatorFacts &facts = op.getFacts();
  // Old files give hybrid weights no scale in the type, so any narrow integer counts.
  bool hasIntegerWeights = llvm::any_of(op->getOpOperands(), [&](OpOperand &operand) {
    if (facts.operandRole(operand.getOperandNumber()) != Role::Weights)
      return false;
    std::optional<Element> element = elementOf(operand.get().getType());
    return element && !isFloat(*element) && bitWidth(*element) <= 8;
  });
  if (!hasIntegerWeights)
    return false;
  std::optional<Element> data = dataElement(op);
  return data && isFloat(*data);
}

StringRef precisionOf(Operator op) {
  return isHybrid(op) ? StringRef(kHybridPrecision)
                      : nameOf(dataElement(op).value_or(Element::Resource));
}

StringRef inferenceTypeOf(Operation *op) {
  bool hasFloat = false;
  bool hasSigned = false;
  bool hasUnsigned = false;
  for (Value operand : op->getOperands()) {
    std::optional<Element> element = elementOf(operand.getType());
    bool isQuantized = granularityOf(operand) != Granularity::NotQuantized;
    hasFloat |= element == Element::F32;
    hasSigned |= isQuantized && element == Element::I8;
    hasUnsigned |= isQuantized && element == Element::U8;
  }
  if (hasSigned && hasUnsigned)
    return "UNKNOWN";
  if (!hasSigned && !hasUnsigned)
    return "FLOAT";
  if (hasFloat)
    return "HYBRID";
  return hasSigned ? "QUANTIZED_INT8" : "QUANTIZED_UINT8";
}

} // namespace tac::tfl
