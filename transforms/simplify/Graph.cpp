#include "transforms/simplify/Graph.h"

#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/SourceOps.h"
#include "dialect/SymbolicSize.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/ops/Conversion.h"
#include "dialect/ops/Layout.h"
#include "dialect/ops/Sources.h"
#include "transforms/simplify/ZeroSigns.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tac::simplify {

bool isReturned(Value tensor) {
  return llvm::any_of(tensor.getUsers(), llvm::IsaPred<func::ReturnOp>);
}

bool isDequantizedAndReturned(Value tensor) {
  return llvm::any_of(tensor.getUsers(), [](Operation *user) {
    return isa<tfl::DequantizeOp>(user) && isReturned(user->getResult(0));
  });
}

bool isPureAndUnordered(Operation *op) {
  static constexpr std::array<StringRef, 5> kObstacles = {tfl::kControlId, tfl::kControlAfter,
                                                          tfl::kOptionsTable, tfl::kCustomOptions,
                                                          tfl::kIntermediates};
  return llvm::none_of(op->getRawDictionaryAttrs(),
                       [](NamedAttribute own) {
                         return llvm::is_contained(kObstacles, own.getName().getValue());
                       }) &&
         isMemoryEffectFree(op);
}

Axes inverseOf(ArrayRef<int64_t> permutation) {
  Axes inverse(permutation.size());
  for (auto [position, axis] : llvm::enumerate(permutation))
    inverse[axis] = static_cast<int64_t>(position);
  return inverse;
}

Axes storedSizesOf(ArrayRef<Size> shape) {
  return llvm::map_to_vector<6>(shape, [](Size size) { return size.stored; });
}

Graph::Graph(ModuleOp module) : module(module), own(module.getContext(), this) {
  module.walk([&](Operation *op) { countHolder(op, 1); });
}

void Graph::analyze(const tfl::Subgraphs &subgraphs) {
  resizing = tfl::Resizing(subgraphs);
  signedZeros = tensorsWhoseZeroSignMatters(subgraphs);
  plainOps.clear();
  for (func::FuncOp function : subgraphs.inFileOrder())
    if (subgraphs.isEntry(function) && subgraphs.callersOf(function).empty())
      entries.insert(function);
}

void Graph::finish() {
  closeControlEdges();
  if (!touched.empty())
    module.walk([&](tfl::Operator op) {
      if (touched.contains(op))
        tfl::updateVersion(op, module);
    });
}

/// Makes the ops that ran after an erased op run after its predecessors instead.
void Graph::closeControlEdges() {
  if (erasedEdges.empty())
    return;
  module.walk([&](tfl::Operator op) {
    llvm::SetVector<int32_t> ids(llvm::from_range, tfl::controlPredecessors(op));
    if (ids.empty())
      return;
    Operation *function = op->getParentOp();
    for (size_t next = 0; next < ids.size(); ++next)
      ids.insert_range(erasedEdges.lookup({function, ids[next]}));
    ids.remove_if([&](int32_t id) { return erasedEdges.contains({function, id}); });
    op->setDiscardableAttr(tfl::kControlAfter,
                           DenseI32ArrayAttr::get(op.getContext(), ids.getArrayRef()));
  });
}

bool Graph::isPlain(Operation *op) {
  if (!op)
    return false;
  auto [entry, isNew] = plainOps.try_emplace(op);
  if (isNew)
    entry->second = computeIsPlain(op);
  return entry->second;
}

bool Graph::computeIsPlain(Operation *op) {
  if (!isa<tfl::Operator>(op) || !isPureAndUnordered(op) || tfl::expandsConstant(op) ||
      op->hasAttr(tfl::kOrigin))
    return false;
  // LiteRT limits which ops can produce the results of a body, so those ops stay as they are.
  if (!isEntry(op->getParentOp()) && llvm::any_of(op->getResults(), isReturned))
    return false;
  auto isOrdinary = [&](Value tensor) {
    if (isa<NoneType>(tensor.getType()))
      return true;
    if (!tfl::isConstant(tensor))
      return hasUsableShape(tensor) && !resizing.canChangeRank(tensor) &&
             tfl::granularityOf(tensor) <= tfl::Granularity::PerTensor;
    Value source = tfl::constantSource(tensor)->getResult(0);
    return cast<TensorType>(source.getType()).hasStaticShape() &&
           tfl::elementCount(source) <= INT32_MAX;
  };
  return llvm::all_of(op->getOperands(), isOrdinary) && llvm::all_of(op->getResults(), isOrdinary);
}

bool Graph::isPinned(Value tensor) {
  return llvm::any_of(tensor.getUsers(), [](Operation *user) {
    return !isa<tfl::Operator>(user) || !isPureAndUnordered(user);
  });
}

bool Graph::mayMerge(Operation *a, Operation *b) {
  return a->hasAttr(tfl::kKeepFloat) == b->hasAttr(tfl::kKeepFloat);
}

Size Graph::unknownSize() {
  return {.isDynamic = true, .symbol = tfl::symbolFrom({0, 0, nameCount++})};
}

Shape Graph::shapeOf(Value tensor) {
  if (tfl::isConstant(tensor))
    return llvm::map_to_vector<6>(tfl::storedShape(tfl::constantSource(tensor)->getResult(0)),
                                  [](int64_t size) { return Size{size}; });
  Shape shape = tac::shapeOf(tensor);
  tfl::SizeSymbols symbols = resizing.symbolsOf(tensor);
  bool isExtended = false;
  for (auto [size, symbol] : llvm::zip(shape, symbols)) {
    // The analysis has no symbols for sizes that depend on data alone.
    if (size.isDynamic && symbol == tfl::kFixedSize) {
      symbol = unknownSize().symbol;
      isExtended = true;
    }
    size.symbol = symbol;
  }
  if (isExtended)
    resizing.set(tensor, symbols);
  return shape;
}

static const void *addressOfBytes(Value constant) {
  auto data = constant.getDefiningOp()->getAttrOfType<ElementsAttr>("value");
  if (auto dense = dyn_cast_or_null<DenseIntOrFPElementsAttr>(data))
    return dense.getRawData().size() > tfl::kLargestCopied ? dense.getRawData().data() : nullptr;
  return data ? tfl::getBytes(data).value_or(StringRef()).data() : nullptr;
}

void Graph::countHolder(Operation *op, int step) {
  if (isa<tfl::ConstOp, tfl::QConstOp>(op))
    if (const void *address = addressOfBytes(op->getResult(0)))
      holders[address] += step;
}

bool Graph::sharesBytes(Value constant) const {
  return holders.lookup(addressOfBytes(constant)) > 1;
}

void Graph::startAt(Operation *op) {
  current->setInsertionPoint(op);
  anchorName =
      op->getNumResults() == 0 ? "" : temporaries.lookup_or(op->getResult(0), tfl::opName(op));
}

void Graph::startAfter(Operation *op) {
  startAt(op);
  current->setInsertionPointAfter(op);
}

void Graph::touch(Operation *op) {
  touched.insert(op);
  plainOps.erase(op);
  op->removeDiscardableAttr(tfl::kMutatingInputs);
  ++changeCount;
}

Value Graph::reshape(Value tensor, const Shape &shape) {
  return create<tfl::ReshapeOp>(shape, tensor, tensor, shapeOperand(shape), /*new_shape=*/nullptr);
}

Value Graph::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  return create<tfl::TransposeOp>(permuted(shapeOf(tensor), permutation), tensor, tensor,
                                  integers(permutation));
}

Value Graph::constant(ElementsAttr values, Type element) {
  ShapedType type = values.getShapedType().clone(element);
  Location location = own.getUnknownLoc();
  if (!anchorName.empty())
    location = NameLoc::get(own.getStringAttr(anchorName + "/constant_" + Twine(nameCount++)));
  if (element == values.getElementType())
    return tfl::ConstOp::create(*current, location, type, values);
  return tfl::QConstOp::create(*current, location, type, type, values);
}

Value Graph::integers(ArrayRef<int64_t> values, std::optional<ArrayRef<int64_t>> shape) {
  auto narrow = llvm::map_to_vector(values, [](int64_t value) {
    return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX));
  });
  int64_t count = std::ssize(values);
  auto type = RankedTensorType::get(shape.value_or(count), own.getI32Type());
  return constant(DenseElementsAttr::get(type, ArrayRef(narrow)), own.getI32Type());
}

Value Graph::absent() {
  return tfl::NoValueOp::create(*current, own.getUnknownLoc(), own.getNoneType(), true);
}

Value Graph::shapeOperand(const Shape &shape) {
  return integers(llvm::map_to_vector(shape, [](Size s) { return s.canChange() ? -1 : s.stored; }));
}

void Graph::modify(Operation *op, function_ref<void()> change) {
  SmallVector<Value, 4> before(op->getOperands());
  current->modifyOpInPlace(op, change);
  touch(op);
  eraseUnused(before);
}

void Graph::setOperand(Operation *op, unsigned position, Value operand) {
  modify(op, [&] { op->setOperand(position, operand); });
}

static DenseI32ArrayAttr arrayOf(ArrayRef<int64_t> sizes, MLIRContext *context) {
  return DenseI32ArrayAttr::get(context, SmallVector<int32_t>(sizes));
}

static void setType(Value result, Type type) {
  result.setType(type);
  if (Operation *op = result.getDefiningOp(); op->hasAttr("qtype"))
    op->setAttr("qtype", TypeAttr::get(type));
}

/// Whether the tensor's dynamic dimensions are what makes LiteRT resize the result of some op.
static bool makesKernelResize(Value result) {
  auto isSizedLate = [](Operation *op) { return op->hasTrait<tfl::trait::SizedLateWhenDynamic>(); };
  return !cast<TensorType>(result.getType()).hasStaticShape() &&
         (isSizedLate(result.getDefiningOp()) || llvm::any_of(result.getUsers(), isSizedLate));
}

void Graph::setShape(Value result, Shape shape) {
  if (makesKernelResize(result) && !productOf(shape).isDynamic)
    for (Size &size : shape)
      size.isDynamic = size.canChange();
  auto stated = llvm::map_to_vector(
      shape, [](Size size) { return size.isDynamic ? ShapedType::kDynamic : size.stored; });
  setType(result, RankedTensorType::get(stated, getElementTypeOrSelf(result)));
  tfl::TensorFacts facts = tfl::factsOf(result);
  facts.shape = nullptr;
  facts.shapeSignature = nullptr;
  if (llvm::any_of(shape, [](Size size) { return size.isDynamic && size.stored != 1; }))
    facts.shape = arrayOf(storedSizesOf(shape), result.getContext());
  tfl::setFacts(result, facts);
  resizing.set(result, llvm::map_to_vector<6>(shape, [](Size size) { return size.symbol; }));
  plainOps.erase(result.getDefiningOp());
  ++changeCount;
}

/// Scales `shape` as calibration saw `like` scaled, so that costs use the real sizes.
static Axes observedSizes(const Shape &shape, const Shape &like, ArrayRef<int32_t> observed) {
  auto scaled = [](Size size, double factor) {
    return std::llround(std::min<double>(static_cast<double>(size.stored) * factor, INT32_MAX));
  };
  return llvm::map_to_vector<6>(shape, [&](Size size) -> int64_t {
    for (auto [other, seen] : llvm::zip(like, observed))
      if (size.canChange() && other.symbol == size.symbol)
        return scaled(size, seen / static_cast<double>(other.stored));
    Size all = productOf(like);
    return size.canChange() && all.symbol == size.symbol
               ? scaled(size, llvm::product_of(observed, 1.0) / static_cast<double>(all.stored))
               : size.stored;
  });
}

void Graph::makeTemporary(Value result, const Shape &shape, Value like) {
  tfl::TensorFacts known = tfl::factsOf(like);
  tfl::TensorFacts facts{.min = known.min,
                         .max = known.max,
                         .observedRange = known.observedRange,
                         .freshMagnitude = known.freshMagnitude,
                         .rounding = known.rounding};
  if (known.observedShape)
    facts.observedShape = arrayOf(
        observedSizes(shape, shapeOf(like), known.observedShape.asArrayRef()), result.getContext());
  tfl::setFacts(result, facts);
  setShape(result, shape);
  StringRef kind = result.getDefiningOp()->getName().stripDialect();
  tfl::rename(result, anchorName.empty()
                          ? nullptr
                          : own.getStringAttr(anchorName + "/" + kind + "_" + Twine(nameCount++)));
  temporaries[result] = anchorName;
  if (zeroSignMatters(like))
    signedZeros.insert(result);
}

Value Graph::changeLayout(Value result, const Shape &shape, function_ref<Value(Value)> restore) {
  startAfter(result.getDefiningOp());
  // A placeholder holds the identity and the users while the result changes.
  Value placeholder =
      UnrealizedConversionCastOp::create(*current, own.getUnknownLoc(), result.getType(), {})
          .getResult(0);
  takeIdentity(placeholder, result);
  current->replaceAllUsesWith(result, placeholder);
  makeTemporary(result, shape, placeholder);
  Value restored = restore(result);
  takeIdentity(restored, placeholder);
  current->replaceOp(placeholder.getDefiningOp(), restored);
  return restored;
}

void Graph::takeIdentity(Value result, Value old) {
  setType(result, old.getType());
  tfl::copyIdentity(old, result);
  resizing.set(result, resizing.symbolsOf(old));
  if (zeroSignMatters(old))
    signedZeros.insert(result);
  if (auto temporary = temporaries.find(old); temporary != temporaries.end())
    temporaries.insert_or_assign(result, StringRef(temporary->second));
  else
    temporaries.erase(result);
}

void Graph::absorb(Operation *into, Operation *from) {
  tfl::inheritSourceOps(into, from);
  if (Attribute keeps = from->getDiscardableAttr(tfl::kKeepFloat))
    into->setDiscardableAttr(tfl::kKeepFloat, keeps);
  if (Attribute statistics = from->getDiscardableAttr(tfl::kLayerStatistics);
      statistics && !into->hasAttr(tfl::kLayerStatistics))
    into->setDiscardableAttr(tfl::kLayerStatistics, statistics);
  if (double share = tfl::sensitivityOf(from); share > tfl::sensitivityOf(into))
    into->setDiscardableAttr(tfl::kSensitivity, Builder(into).getF64FloatAttr(share));
}

void Graph::replace(Operation *op, Value result) {
  SmallVector<Value, 4> operands(op->getOperands());
  takeIdentity(result, op->getResult(0));
  absorb(result.getDefiningOp(), op);
  current->replaceOp(op, result);
  eraseUnused(operands);
}

bool Graph::canStandIn(Value same, Value old) {
  if (getElementTypeOrSelf(same) != getElementTypeOrSelf(old) ||
      storedSizesOf(shapeOf(same)) != storedSizesOf(shapeOf(old)) ||
      (tfl::isConstant(same) && isDequantizedAndReturned(old)))
    return false;
  // An output needs a tensor of its own, which takes over its name and type.
  if (isReturned(old))
    return isPlain(same.getDefiningOp()) && !isReturned(same) &&
           (same.getType() == old.getType() || temporaries.contains(same));
  // How LiteRT sizes the result of a `slice` depends on whether its input's type is static.
  return same.getType() == old.getType() ||
         (!isPinned(old) && llvm::none_of(old.getUsers(), [](Operation *user) {
           return user->hasTrait<tfl::trait::SizedLateWhenDynamic>();
         }));
}

LogicalResult Graph::remove(Operation *op, ValueRange same) {
  for (auto [old, value] : llvm::zip_equal(op->getResults(), same))
    if (!canStandIn(value, old))
      return failure();
  for (auto [old, value] : llvm::zip_equal(op->getResults(), same))
    if (isReturned(old))
      takeIdentity(value, old);
  SmallVector<Value, 4> operands(op->getOperands());
  current->replaceOp(op, same);
  eraseUnused(operands);
  return success();
}

void Graph::eraseUnused(ArrayRef<Value> tensors) {
  llvm::SmallSetVector<Operation *, 8> pending;
  auto addProducers = [&](ValueRange values) {
    for (Value value : values)
      if (Operation *op = value.getDefiningOp())
        pending.insert(op);
  };
  addProducers(tensors);
  while (!pending.empty())
    if (Operation *op = pending.pop_back_val(); op->use_empty() && isPureAndUnordered(op)) {
      addProducers(op->getOperands());
      current->eraseOp(op);
    }
}

void Graph::notifyOperationInserted(Operation *op, OpBuilder::InsertPoint previous) {
  if (!previous.isSet())
    countHolder(op, 1);
}

void Graph::notifyOperationReplaced(Operation *op, ValueRange replacements) {
  for (auto [old, result] : llvm::zip_equal(op->getResults(), replacements))
    if (temporaries.contains(result) && !temporaries.contains(old) &&
        result.getType() == old.getType())
      takeIdentity(result, old);
}

void Graph::notifyOperationErased(Operation *op) {
  countHolder(op, -1);
  changeCount += isa<tfl::Operator>(op) ? 1 : 0;
  touched.erase(op);
  plainOps.erase(op);
  for (Value result : op->getResults()) {
    resizing.forget(result);
    temporaries.erase(result);
    signedZeros.erase(result);
    if (onErased)
      onErased(result);
  }
  if (std::optional<int32_t> id = tfl::controlId(op))
    erasedEdges[{op->getParentOp(), *id}] = llvm::to_vector(tfl::controlPredecessors(op));
}

} // namespace tac::simplify
