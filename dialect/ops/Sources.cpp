#include "dialect/ops/Sources.h"

#include "dialect/ElementTypes.h"
#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac::tfl {

/// Checks that a constant has enough data for its type. MLIR does not check this for resources, so
/// export could otherwise write a buffer that the runtime reads past the end of.
LogicalResult verifyValue(Operation *op, ElementsAttr value) {
  Value result = op->getResult(0);
  std::optional<Element> element = elementOf(result.getType());
  if (!element)
    return op->emitOpError("has an element type that no .tflite file can hold");
  if (isa<DenseResourceElementsAttr>(value)) {
    std::optional<StringRef> bytes = getBytes(value);
    if (!bytes)
      return op->emitOpError("names a resource that has no data; was it elided when printed?");
    if (hasFixedWidth(*element) && static_cast<double>(bytes->size()) < byteSize(result))
      return op->emitOpError() << "holds " << bytes->size() << " bytes, too few for "
                               << result.getType();
    return success();
  }
  std::optional<Element> stored = elementOf(value.getType());
  if (!stored || bitWidth(*stored) != bitWidth(*element))
    return op->emitOpError() << "holds elements of type " << value.getElementType()
                             << ", whose width is not the result's";
  // A splat may fill any static shape. Normalization expands it.
  bool fills = isa<SplatElementsAttr>(value) && cast<ShapedType>(result.getType()).hasStaticShape();
  if (!fills && static_cast<double>(value.getNumElements()) < elementCount(result))
    return op->emitOpError() << "holds " << value.getNumElements() << " elements, too few for "
                             << result.getType();
  return success();
}

LogicalResult ConstOp::verify() { return verifyValue(*this, getValue()); }

LogicalResult QConstOp::verify() { return verifyValue(*this, getValue()); }

} // namespace tac::tfl
