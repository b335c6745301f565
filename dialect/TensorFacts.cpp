#include "dialect/TensorFacts.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/compat/TensorFlow.h"
#include "dialect/ops/Sources.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace tac::tfl {

static func::FuncOp functionOf(BlockArgument argument) {
  return dyn_cast_or_null<func::FuncOp>(argument.getOwner()->getParentOp());
}

static DictionaryAttr storedFacts(Value tensor) {
  if (auto argument = dyn_cast<BlockArgument>(tensor)) {
    func::FuncOp function = functionOf(argument);
    return function
               ? function.getArgAttrOfType<DictionaryAttr>(argument.getArgNumber(), kArgumentFacts)
               : nullptr;
  }
  auto result = cast<OpResult>(tensor);
  auto list = dyn_cast_or_null<ArrayAttr>(result.getOwner()->getDiscardableAttr(kResultFacts));
  if (!list || result.getResultNumber() >= list.size())
    return nullptr;
  return dyn_cast<DictionaryAttr>(list[result.getResultNumber()]);
}

TensorFacts factsOf(Value tensor) { return readRecord<TensorFacts>(storedFacts(tensor)); }

void setFacts(Value tensor, const TensorFacts &facts) {
  MLIRContext *context = tensor.getContext();
  DictionaryAttr dictionary = writeRecord(context, facts);
  if (dictionary.empty() && !storedFacts(tensor))
    return;
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    return functionOf(argument).setArgAttr(argument.getArgNumber(), kArgumentFacts, dictionary);
  Operation *op = tensor.getDefiningOp();
  SmallVector<Attribute> list;
  if (auto existing = dyn_cast_or_null<ArrayAttr>(op->getDiscardableAttr(kResultFacts)))
    list.assign(existing.begin(), existing.end());
  list.resize(op->getNumResults(), DictionaryAttr::get(context));
  list[cast<OpResult>(tensor).getResultNumber()] = dictionary;
  if (dictionary.empty() && llvm::all_equal(list))
    op->removeDiscardableAttr(kResultFacts);
  else
    op->setDiscardableAttr(kResultFacts, ArrayAttr::get(context, list));
}

static StringAttr nameAttr(Value tensor) {
  if (DictionaryAttr facts = storedFacts(tensor))
    if (auto name = facts.getAs<StringAttr>("name"))
      return name;
  auto result = dyn_cast<OpResult>(tensor);
  unsigned position = result ? result.getResultNumber() : 0;
  Location location = tensor.getLoc();
  // TensorFlow names the results of one op by fusing a location for each.
  if (auto fused = dyn_cast<FusedLoc>(location); fused && position < fused.getLocations().size())
    location = fused.getLocations()[std::exchange(position, 0)];
  auto named = dyn_cast<NameLoc>(location);
  return named && position == 0 ? named.getName() : nullptr;
}

StringRef tensorName(Value tensor) {
  StringAttr name = nameAttr(tensor);
  return name ? name.getValue() : "";
}

StringRef opName(Operation *op) {
  return op->getNumResults() == 0 ? "" : tensorName(op->getResult(0));
}

void rename(Value result, StringAttr name) {
  TensorFacts facts = factsOf(result);
  bool isFirst = cast<OpResult>(result).getResultNumber() == 0;
  facts.name = isFirst ? nullptr : name;
  setFacts(result, facts);
  if (isFirst && (name || isa<NameLoc, FusedLoc>(result.getLoc())))
    result.getDefiningOp()->setLoc(name ? Location(NameLoc::get(name))
                                        : UnknownLoc::get(result.getContext()));
}

void copyIdentity(Value from, Value result) {
  setFacts(result, factsOf(from));
  rename(result, nameAttr(from));
}

static TensorFacts withSource(Value tensor) {
  TensorFacts facts = factsOf(tensor);
  if (Operation *op = tensor.getDefiningOp())
    TypeSwitch<Operation *>(op)
        .Case<ConstOp, QConstOp, tf::HloConstantOp>(
            [&](auto constant) { facts.data = constant.getValue(); })
        .Case([&](arith::ConstantOp constant) {
          facts.data = dyn_cast<ElementsAttr>(constant.getValue());
        })
        .Case<SparseConstOp, SparseQConstOp>([&](auto constant) {
          facts.data = constant.getCompressedData();
          facts.sparsity = constant.getSParam();
        })
        .Case(
            [&](ExternalConstOp constant) { facts.externalBuffer = constant.getExternalBuffer(); })
        .Case([&](VariableOp) { facts.isVariable = UnitAttr::get(op->getContext()); });
  return facts;
}

ElementsAttr dataOf(Value tensor) { return withSource(tensor).data; }

TensorFacts describeTensor(Value tensor) {
  TensorFacts facts = withSource(tensor);
  facts.name = nameAttr(tensor);
  facts.type = TypeAttr::get(tensor.getType());
  // A constant's type may be less specific than the type of its value.
  auto type = dyn_cast<TensorType>(tensor.getType());
  if (facts.data && !facts.sparsity && !facts.shape && type && !type.hasStaticShape()) {
    ArrayRef<int64_t> shape = facts.data.getShapedType().getShape();
    facts.shape = DenseI32ArrayAttr::get(type.getContext(), SmallVector<int32_t>(shape));
    if (!type.hasRank() || std::cmp_not_equal(type.getRank(), shape.size()))
      facts.type = TypeAttr::get(type.clone(shape));
  }
  return facts;
}

std::optional<int64_t> rankOf(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type && isConstant(tensor))
    type = dyn_cast<RankedTensorType>(constantSource(tensor)->getResult(0).getType());
  return type ? std::optional(type.getRank()) : std::nullopt;
}

static SmallVector<int64_t, 6> storedShape(Value tensor, DictionaryAttr facts) {
  SmallVector<int64_t, 6> shape;
  if (auto stored = facts ? facts.getAs<DenseI32ArrayAttr>("shape") : nullptr)
    llvm::append_range(shape, stored.asArrayRef());
  else if (auto ranked = dyn_cast<RankedTensorType>(tensor.getType()))
    llvm::append_range(shape, ranked.getShape());
  for (int64_t &size : shape)
    size = size < 0 ? 1 : size;
  return shape;
}

SmallVector<int64_t, 6> storedShape(Value tensor) {
  return storedShape(tensor, storedFacts(tensor));
}

SmallVector<int64_t, 6> workingShape(Value tensor) {
  DictionaryAttr facts = storedFacts(tensor);
  auto observed = facts ? facts.getAs<DenseI32ArrayAttr>("observed_shape") : nullptr;
  return observed ? SmallVector<int64_t, 6>(observed.asArrayRef()) : storedShape(tensor, facts);
}

double elementCount(Value tensor) {
  // The cap keeps products of counts finite.
  constexpr double kMax = 1e30;
  double count = isa<TensorType>(tensor.getType()) ? 1 : 0;
  for (int64_t size : workingShape(tensor))
    count = std::min(count * static_cast<double>(size), kMax);
  return count;
}

double byteSize(Value tensor) {
  std::optional<Element> element = elementOf(tensor.getType());
  return element ? std::ceil(elementCount(tensor) * bitWidth(*element) / 8) : 0;
}

bool isVariable(Value tensor) {
  if (tensor.getDefiningOp<VariableOp>())
    return true;
  DictionaryAttr facts = storedFacts(tensor);
  return facts && facts.contains("is_variable");
}

static LogicalResult verifyDetached(Operation *op, Attribute attribute) {
  if (failed(verifyTensorFacts(op, attribute)))
    return failure();
  TypeAttr type = readRecord<TensorFacts>(attribute).type;
  if (type && isa<TensorType>(type.getValue()))
    return success();
  return op->emitError("a detached tensor needs a tensor type under the key \"type\"");
}

LogicalResult verifyTensorFacts(Operation *op, Attribute attribute) {
  if (failed(verifyRecord<TensorFacts>(op, attribute, "a tensor's facts")))
    return failure();
  auto facts = readRecord<TensorFacts>(attribute);
  for (DictionaryAttr detached : {facts.blockScales, facts.blockZeroPoints})
    if (detached && failed(verifyDetached(op, detached)))
      return failure();
  return success();
}

LogicalResult verifyTensorFactsList(Operation *op, NamedAttribute attribute) {
  auto list = dyn_cast<ArrayAttr>(attribute.getValue());
  bool ofResults = attribute.getName() == kResultFacts;
  if (!list || (ofResults && list.size() != op->getNumResults()))
    return op->emitError() << attribute.getName() << " must list one dictionary per tensor";
  for (Attribute facts : list)
    if (failed(ofResults ? verifyTensorFacts(op, facts) : verifyDetached(op, facts)))
      return failure();
  return success();
}

} // namespace tac::tfl
