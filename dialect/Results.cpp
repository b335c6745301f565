#include "dialect/Results.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/TensorFacts.h"
#include "dialect/expression/Expression.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace tac::tfl {

static std::optional<InferredShape> shapeFrom(const Datum &stored, const Datum &stated) {
  if (!stored.list() || !stated.list() || stored.list()->size() != stated.list()->size())
    return std::nullopt;
  InferredShape shape;
  for (auto [size, fixed] : llvm::zip_equal(*stored.list(), *stated.list())) {
    double count = size.number().value_or(-1);
    if (count < 0 || count > INT32_MAX || count != std::floor(count))
      return std::nullopt;
    shape.stored.push_back(static_cast<int64_t>(count));
    shape.stated.push_back(fixed.isNull() ? ShapedType::kDynamic : shape.stored.back());
  }
  return shape;
}

std::optional<SmallVector<InferredShape, 1>> inferShapes(Operator op) {
  StringRef rule = op.getFacts().resultShapes;
  if (rule.empty())
    return std::nullopt;
  Datum stored = Expression::ofOds(rule).evaluate({op});
  Datum stated = Expression::ofOds(rule).evaluate({.op = op, .hidesDynamicSizes = true});
  if (!stored.list() || !stated.list() || stored.list()->size() != stated.list()->size())
    return std::nullopt;
  SmallVector<InferredShape, 1> shapes;
  for (auto [own, open] : llvm::zip_equal(*stored.list(), *stated.list())) {
    std::optional<InferredShape> shape = shapeFrom(own, open);
    if (!shape)
      return std::nullopt;
    shapes.push_back(std::move(*shape));
  }
  return shapes;
}

bool storedShapesAgree(Operator op) {
  if (op.getFacts().resultShapes.empty())
    return true;
  auto shapes = inferShapes(op);
  return shapes &&
         llvm::equal(*shapes, op->getResults(), [](const InferredShape &shape, Value result) {
           return llvm::equal(shape.stored, storedShape(result));
         });
}

bool isShapeRuleDecidable(Operator op) {
  const OperatorFacts &facts = op.getFacts();
  // A rule that starts a shape with null leaves that dimension to the data.
  if (facts.resultShapes.contains("[null"))
    return false;
  for (auto [position, operand] : llvm::enumerate(op->getOperands())) {
    auto type = dyn_cast<TensorType>(operand.getType());
    StringRef name = position < facts.operandNames.size() ? facts.operandNames[position] : "";
    bool readsValues = !name.empty() && facts.resultShapes.contains((name + ".values").str());
    if (type && (!type.hasStaticShape() || (readsValues && !constantIntegers(operand))))
      return false;
  }
  return true;
}

Type inferElement(Operator op) {
  StringRef rule = op.getFacts().resultElement;
  Datum source = rule.empty() ? Datum() : Expression::ofOds(rule).evaluate({op});
  if (source.tensor())
    return getElementTypeOrSelf(source.tensor());
  std::optional<Element> named = elementNamed(source.text());
  return named ? typeOf(*named, op.getContext()) : nullptr;
}

} // namespace tac::tfl
