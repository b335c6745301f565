#include "transforms/rewrites/Restatement.h"

#include "dialect/Constants.h"
#include "dialect/DynamicSizes.h"
#include "dialect/ElementTypes.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/SourceOps.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Sources.h"
#include "transforms/rewrites/Checks.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tac {

static constexpr StringLiteral kMisfit = "the stored shapes of its tensors allow no such form";

static tfl::SizeSymbols symbolsOf(const Shape &shape) {
  return llvm::map_to_vector<6>(shape, [](Size size) { return size.symbol; });
}

static bool haveSameCount(const Shape &a, const Shape &b) {
  return productOf(a).stored == productOf(b).stored &&
         productOf(a).isDynamic == productOf(b).isDynamic;
}

static SmallVector<int64_t, 6> storedSizes(const Shape &shape) {
  return llvm::map_to_vector<6>(shape, [](Size size) { return size.stored; });
}

Restatement::Restatement(ArrayRef<tfl::Operator> oldOps, StringRef name, RewriteContext context,
                         SizeTracking tracking)
    : old(oldOps), name(name), outer(std::move(context)),
      inner{outer.resizing.nested(), outer.computesInHalf}, tracking(tracking),
      builder(old.front().getContext()) {
  builder.setInsertionPointToEnd(&block);
}

Shape Restatement::shapeOf(Value tensor) const {
  Shape shape = tac::shapeOf(tensor);
  for (auto [size, symbol] : llvm::zip(shape, inner.resizing.symbolsOf(tensor)))
    size.symbol = symbol;
  return shape;
}

void Restatement::spoilIf(bool condition, StringRef reason) {
  if (condition && fault.empty())
    fault = reason;
}

NamedAttribute Restatement::option(StringRef key, int64_t value) {
  return {key, builder.getI32IntegerAttr(static_cast<int32_t>(value))};
}

NamedAttribute Restatement::option(StringRef key, StringRef value) {
  return {key, builder.getStringAttr(value)};
}

Location Restatement::nextLocation() {
  Operation *origin = old[ends.size()];
  if (tfl::opName(origin).empty())
    return origin->getLoc();
  return NameLoc::get(
      builder.getStringAttr(tfl::opName(origin) + "/" + name + "_" + Twine(tensorCount++)));
}

void Restatement::setShape(Value tensor, const Shape &shape, Type element) {
  tensor.setType(RankedTensorType::get(
      llvm::map_to_vector(shape,
                          [](Size s) { return s.isDynamic ? ShapedType::kDynamic : s.stored; }),
      element));
  tfl::TensorFacts facts;
  if (llvm::any_of(shape, [](Size size) { return size.isDynamic && size.stored != 1; }))
    facts.shape = builder.getDenseI32ArrayAttr(SmallVector<int32_t>(ArrayRef(storedSizes(shape))));
  if (cast<OpResult>(tensor).getResultNumber() > 0)
    if (auto named = dyn_cast<NameLoc>(nextLocation()))
      facts.name = named.getName();
  tfl::setFacts(tensor, facts);
  inner.resizing.set(tensor, symbolsOf(shape));
}

Operation *Restatement::addWithResults(StringRef builtin, ValueRange operands,
                                       ArrayRef<NamedAttribute> options, ArrayRef<Shape> shapes,
                                       TypeRange elements) {
  Operation *op = builder.create(nextLocation(), builder.getStringAttr("tfl." + builtin), operands,
                                 elements, options);
  return setShapes(op, shapes, elements);
}

Operation *Restatement::setShapes(Operation *op, ArrayRef<Shape> shapes, TypeRange elements) {
  for (auto [result, shape, element] : llvm::zip_equal(op->getResults(), shapes, elements))
    setShape(result, shape, element);
  if (auto added = dyn_cast<tfl::Operator>(op); added && tracking != SizeTracking::Stated)
    inner.resizing.infer(added);
  return op;
}

Operation *Restatement::createLike(tfl::Operator op, ValueRange operands, ArrayRef<Shape> shapes,
                                   TypeRange elements) {
  OperationState state(nextLocation(), op->getName(), operands, elements);
  op->getName().populateInherentAttrs(op, state.attributes);
  if (Attribute sources = op->getDiscardableAttr(tfl::kSourceOps))
    state.addAttribute(tfl::kSourceOps, sources);
  return setShapes(builder.create(state), shapes, elements);
}

Value Restatement::addLike(tfl::Operator op, ValueRange operands, const Shape &shape,
                           Type element) {
  return createLike(op, operands, shape, ArrayRef(element))->getResult(0);
}

Value Restatement::constant(ElementsAttr values, Type element) {
  // `Stated` rewrites need no check: their only float constants are the model's own, and zeros.
  spoilIf(inner.computesInHalf && tracking != SizeTracking::Stated && !fitsHalf(values),
          "a new constant would overflow or underflow in f16");
  return addConstant(values, element);
}

Value Restatement::addConstant(ElementsAttr values, Type element) {
  ShapedType type = values.getShapedType().clone(element);
  if (element == values.getElementType())
    return tfl::ConstOp::create(builder, nextLocation(), type, values);
  return tfl::QConstOp::create(builder, nextLocation(), type, type, values);
}

Value Restatement::splat(double stored, ArrayRef<int64_t> shape, Type element) {
  Type storage =
      tfl::typeOf(tfl::elementOf(element).value_or(tfl::Element::F32), element.getContext());
  Attribute value = isa<FloatType>(storage)
                        ? Attribute(builder.getFloatAttr(storage, stored))
                        : builder.getIntegerAttr(storage, static_cast<int64_t>(stored));
  return constant(DenseElementsAttr::get(RankedTensorType::get(shape, storage), value), element);
}

Value Restatement::integers(ArrayRef<int64_t> values) {
  return constant(builder.getI32TensorAttr(SmallVector<int32_t>(values)), builder.getI32Type());
}

Value Restatement::absent() {
  return tfl::NoValueOp::create(builder, builder.getUnknownLoc(), builder.getNoneType(), true);
}

/// Returns the reshaped constant, or null if its data is not in the module or its encoding depends
/// on its shape.
Value Restatement::constantInShape(Value constant, const Shape &shape) {
  Operation *op = constant.getDefiningOp();
  Type element = getElementTypeOrSelf(constant);
  if (tfl::expandsConstant(op)) {
    Value source = constantInShape(op->getOperand(0), shape);
    if (!source)
      return nullptr;
    Value expanded = addLike(cast<tfl::Operator>(op), source, shape, element);
    if (Attribute version = op->getDiscardableAttr(tfl::kVersion))
      expanded.getDefiningOp()->setDiscardableAttr(tfl::kVersion, version);
    return expanded;
  }
  tfl::TensorFacts facts = tfl::describeTensor(constant);
  tfl::Granularity granularity = tfl::granularityOf(constant);
  bool keepsAxis = tfl::affineOf(element).axis == 0 && !shape.empty() &&
                   ArrayRef(shapeOf(constant)).take_front() == ArrayRef(shape).take_front();
  if (!facts.data || facts.sparsity || facts.scale || facts.customQuantization ||
      granularity == tfl::Granularity::Blockwise ||
      (granularity == tfl::Granularity::PerAxis && !keepsAxis))
    return nullptr;
  ShapedType type = facts.data.getShapedType().clone(storedSizes(shape));
  if (auto dense = dyn_cast<DenseElementsAttr>(facts.data))
    return addConstant(dense.reshape(type), element);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(facts.data))
    return addConstant(DenseResourceElementsAttr::get(type, resource.getRawHandle()), element);
  return nullptr;
}

Value Restatement::shapeOperand(Value tensor, const Shape &shape, std::optional<size_t> anySize) {
  auto sizes = llvm::map_to_vector(shape, [](Size s) { return s.canChange() ? -1 : s.stored; });
  spoilIf(llvm::count_if(shape, std::mem_fn(&Size::isDynamic)) > 1 ||
              !haveSameCount(shape, shapeOf(tensor)) ||
              tfl::granularityOf(tensor) > tfl::Granularity::PerTensor,
          kMisfit);
  spoilIf(llvm::count(sizes, -1) > 1, kReliesOnSize);
  if (anySize && !llvm::is_contained(sizes, -1))
    sizes[*anySize] = -1;
  return integers(sizes);
}

Value Restatement::reshape(Value tensor, const Shape &shape, std::optional<size_t> anySize) {
  tensor = replacements.lookupOrDefault(tensor);
  return create<tfl::ReshapeOp>(shape, getElementTypeOrSelf(tensor), tensor,
                                shapeOperand(tensor, shape, anySize), /*new_shape=*/nullptr);
}

bool Restatement::isNewReshape(Value tensor) {
  return isNew(tensor) && tensor.getDefiningOp<tfl::ReshapeOp>();
}

Value Restatement::inShape(Value tensor, const Shape &shape) {
  bool hasOneReader = tensor.hasOneUse();
  tensor = replacements.lookupOrDefault(tensor);
  if (!hasUsableShape(tensor) || !haveSameCount(shape, shapeOf(tensor))) {
    spoilIf(true, kMisfit);
    return tensor;
  }
  if (shapeOf(tensor) == shape ||
      (tracking != SizeTracking::Stated && tac::shapeOf(tensor) == shape))
    return tensor;
  if (tfl::isConstant(tensor)) {
    Value reshaped = constantInShape(tensor, shape);
    spoilIf(!reshaped, kMisfit);
    return reshaped ? reshaped : tensor;
  }
  // If an earlier op ended in a reshape that only its end marker uses, retarget that reshape.
  if (!hasOneReader || !isNewReshape(tensor) || !tensor.hasOneUse() ||
      !llvm::is_contained(ends, *tensor.user_begin()))
    return reshape(tensor, shape);
  Operation *earlier = tensor.getDefiningOp();
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(earlier);
  earlier->setOperand(1, shapeOperand(tensor, shape, std::nullopt));
  setShape(tensor, shape, getElementTypeOrSelf(tensor));
  return tensor;
}

bool Restatement::isInterior(Value oldResult) const {
  return shapeOf(oldResult).size() > kCommonRank &&
         llvm::all_of(oldResult.getUsers(), [&](Operation *user) {
           return llvm::is_contained(old, dyn_cast<tfl::Operator>(user));
         });
}

void Restatement::replace(Value oldResult, Value value) {
  spoilIf(productOf(shapeOf(oldResult)).stored != productOf(shapeOf(value)).stored, kMisfit);
  if (old.size() > 1 && isInterior(oldResult)) {
    spoilIf(getElementTypeOrSelf(oldResult) != getElementTypeOrSelf(value), kMisfit);
    return replacements.map(oldResult, value);
  }
  // A result's type may have more dynamic dimensions than its operands' do, or fewer.
  Shape shape = shapeOf(oldResult);
  Shape given = shapeOf(value);
  bool areBothDynamic = productOf(shape).isDynamic && productOf(given).isDynamic;
  bool fits = areBothDynamic ? tac::shapeOf(oldResult) == tac::shapeOf(value)
                             : storedSizes(shape) == storedSizes(given);
  if (!fits || (tracking == SizeTracking::Stated && symbolsOf(shape) != symbolsOf(given))) {
    if (!productOf(given).isDynamic)
      llvm::for_each(shape, [](Size &size) { size.isDynamic = false; });
    value = reshape(value, shape);
  } else if (tracking != SizeTracking::Stated) {
    spoilIf(!changesAlike(oldResult, value, inner.resizing), kReliesOnSize);
  }
  inner.resizing.set(value, symbolsOf(shape));
  value.setType(oldResult.getType());
  tfl::copyIdentity(oldResult, value);
  replacements.map(oldResult, value);
}

LogicalResult Restatement::finishOp() {
  SmallVector<Value> values;
  for (Value result : old[ends.size()]->getResults())
    values.push_back(replacements.lookupOrNull(result));
  spoilIf(llvm::is_contained(values, nullptr), kMisfit);
  if (!fault.empty())
    return decline(fault);
  ends.push_back(
      UnrealizedConversionCastOp::create(builder, builder.getUnknownLoc(), TypeRange(), values));
  // Delegates and application-supplied buffers cannot handle a tensor that is sized at run time.
  size_t position = ends.size() - 1;
  if (!tfl::isSizedLate(old[position]) && llvm::any_of(newOps(position), tfl::isSizedLate))
    return decline("LiteRT would size a slice or topk_v2 of a dynamic tensor only as it runs");
  for (tfl::Operator added : newOps(position)) {
    if (std::string reason = newKernelFault(added, old[position]); !reason.empty())
      return decline(("for a new " + added.getBuiltinName() + ", " + reason).str());
    if (tracking != SizeTracking::Stated && fixesSizes(added, old[position], inner.resizing))
      return decline(kReliesOnSize.str());
  }
  return success();
}

llvm::iterator_range<Block::iterator> Restatement::segment(size_t position) {
  return {position == 0 ? block.begin() : std::next(ends[position - 1]->getIterator()),
          ends[position]->getIterator()};
}

SmallVector<tfl::Operator> Restatement::newOps(size_t position) {
  SmallVector<tfl::Operator> ops;
  for (Operation &op : segment(position))
    if (auto runnable = dyn_cast<tfl::Operator>(op))
      ops.push_back(runnable);
  return ops;
}

void Restatement::tidy() {
  auto isScratch = [&](Value tensor) {
    return isNewReshape(tensor) && llvm::none_of(tensor.getUsers(), [&](Operation *user) {
             return llvm::is_contained(ends, user);
           });
  };
  for (size_t position = 0; position < ends.size(); ++position) {
    llvm::DenseMap<std::tuple<Value, Type, Attribute>, Value> reshaped;
    for (tfl::Operator op : newOps(position)) {
      Value result = op->getResult(0);
      if (!isNewReshape(result))
        continue;
      if (Value input = op->getOperand(0); isScratch(input))
        op->setOperand(0, input.getDefiningOp()->getOperand(0));
      if (!isScratch(result))
        continue;
      Attribute sizes = op->getNumOperands() > 1 ? tfl::dataOf(op->getOperand(1)) : nullptr;
      if (!sizes)
        continue;
      auto [first, isFirst] =
          reshaped.try_emplace({op->getOperand(0), result.getType(), sizes}, result);
      if (!isFirst)
        result.replaceAllUsesWith(first->second);
    }
  }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (op.use_empty() && op.getNumResults() > 0)
      op.erase();
}

Operation *Restatement::insertAfter(Operation *op) {
  Operation *last = &block.back();
  op->getBlock()->getOperations().splice(std::next(op->getIterator()), block.getOperations());
  return last;
}

void Restatement::recordOrigin() {
  for (auto [position, op] : llvm::enumerate(old)) {
    tfl::Origin origin{builder.getStringAttr(name), builder.getStringAttr(op.getBuiltinName())};
    for (tfl::Operator added : newOps(position))
      added->setDiscardableAttr(tfl::kOrigin, tfl::writeRecord(op.getContext(), origin));
  }
}

void Restatement::commit(function_ref<void(Value, Value)> onReplaced) {
  tidy();
  if (auto module = old.front()->getParentOfType<ModuleOp>())
    for (tfl::Operator op : block.getOps<tfl::Operator>()) {
      op->setDiscardableAttr(tfl::kVersion, builder.getI32IntegerAttr(tfl::versionOf(op)));
      tfl::requireRuntimeFor(op, module);
    }
  for (tfl::Operator op : block.getOps<tfl::Operator>())
    for (Value result : op->getResults())
      outer.resizing.set(result, inner.resizing.symbolsOf(result));
  SmallVector<Value> suspects;
  for (auto [op, end] : llvm::zip_equal(old, ends)) {
    op->getBlock()->getOperations().splice(op->getIterator(), block.getOperations(), block.begin(),
                                           end->getIterator());
    for (auto [result, value] : llvm::zip_equal(op->getResults(), end->getOperands())) {
      if (onReplaced)
        onReplaced(result, value);
      result.replaceAllUsesWith(value);
      outer.resizing.forget(result);
    }
    end->erase();
    llvm::append_range(suspects, op->getOperands());
    op->erase();
  }
  tfl::eraseUnreadConstants(suspects);
}

} // namespace tac
