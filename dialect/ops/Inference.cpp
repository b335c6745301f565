// Result type inference and verification for every op that has a rule in Results.td.
#include "dialect/ModelFacts.h"
#include "dialect/Results.h"
#include "dialect/ops/Layers.h"
#include "dialect/ops/Layout.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac::tfl {

/// The inference rules take an op as input, so they are evaluated on a temporary op.
static OwningOpRef<Operation *> createTemporary(const OpParts &parts, TypeRange types) {
  return Operation::create(parts.location.value_or(UnknownLoc::get(parts.context)),
                           OperationName(parts.name, parts.context), types, parts.operands,
                           parts.attributes, parts.properties, /*successors=*/{}, /*numRegions=*/0);
}

LogicalResult inferResultTypes(const OpParts &parts, SmallVectorImpl<Type> &types) {
  OwningOpRef<Operation *> temporary = createTemporary(parts, {});
  auto op = cast<Operator>(*temporary);
  auto shapes = inferShapes(op);
  Type element = inferElement(op);
  if (!shapes || !element)
    return emitOptionalError(parts.location, "the result types of '", parts.name,
                             "' do not follow from its operands");
  for (const InferredShape &shape : *shapes)
    types.push_back(RankedTensorType::get(shape.stated, element));
  return success();
}

/// Whether the types differ in kind: float, integer or boolean. Quantized types are ignored, since
/// a kernel may mix them with floats or with plain integers.
static bool isOtherKindOfNumber(Type stated, Type inferred) {
  return stated.isIntOrFloat() && inferred.isIntOrFloat() &&
         (stated.isInteger() != inferred.isInteger() ||
          stated.isInteger(1) != inferred.isInteger(1));
}

/// Google TAC's test files state wrong sizes for the results of convolutions and pools.
static bool hasUncheckedSizes(Operation *op) {
  return isa<Conv2DOp, DepthwiseConv2DOp, AveragePool2DOp, MaxPool2DOp, L2Pool2DOp>(op);
}

/// In very old files, a reshape's target shape is given only by its result type.
static bool isShapedByItsResult(Operation *op) {
  auto reshape = dyn_cast<ReshapeOp>(op);
  return reshape && !reshape.getNewShape() &&
         (!reshape.getShape() || isa<NoneType>(reshape.getShape().getType()));
}

LogicalResult verifyResultTypes(const OpParts &parts, ArrayRef<Type> types) {
  // Skip ops that have a version, since they come from a .tflite file. The runtime infers all
  // shapes again at load time, so files can hold stale shapes, which conversion must preserve.
  if (parts.attributes && parts.attributes.contains(kVersion))
    return success();
  OwningOpRef<Operation *> temporary = createTemporary(parts, types);
  auto op = cast<Operator>(*temporary);
  auto refuse = [&](auto &&...text) {
    return emitOptionalError(parts.location, "'", parts.name, "' op ", text...);
  };
  if (Type element = inferElement(op);
      element && !types.empty() && isOtherKindOfNumber(getElementTypeOrSelf(types[0]), element))
    return refuse("gives elements of type ", element, ", not ", getElementTypeOrSelf(types[0]));

  auto shapes = inferShapes(op);
  if (!shapes && isShapeRuleDecidable(op) && !hasUncheckedSizes(op) && !isShapedByItsResult(op))
    return refuse("cannot run on operands of these shapes and values");
  if (!shapes)
    return success();
  for (auto [type, shape] : llvm::zip(types, *shapes)) {
    auto ranked = dyn_cast<RankedTensorType>(type);
    if (ranked &&
        (hasUncheckedSizes(op) ? std::cmp_not_equal(ranked.getRank(), shape.stated.size())
                               : failed(verifyCompatibleShape(ranked.getShape(), shape.stated))))
      return refuse("gives ", ranked.clone(shape.stated), ", not ", ranked);
  }
  return success();
}

} // namespace tac::tfl
