// The built-in names, fields and functions of the expression language.
#include "dialect/expression/Tree.h"

#include "dialect/Constants.h"
#include "dialect/ElementTypes.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/Results.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/Work.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"

#include <cmath>

using namespace mlir;

namespace tac::tfl {

namespace {

template <auto Field>
Datum ofTensor(const Datum &owner, const EvaluationContext &) {
  return owner.tensor() ? Datum(Field(owner.tensor())) : Datum();
}

template <auto Field>
Datum ofOp(const Datum &owner, const EvaluationContext &) {
  auto op = dyn_cast_or_null<Operator>(owner.op());
  return op ? Datum(Field(op)) : Datum();
}

bool isRectified(Operator op) {
  auto fused = op->getAttrOfType<StringAttr>("fused_activation_function");
  StringRef name = fused ? fused.getValue() : op.getBuiltinName();
  return name.equals_insensitive("relu") || name.equals_insensitive("relu6");
}

template <typename Range>
Datum firstOf(const Range &range) {
  return range.empty() ? Datum() : Datum(range.front());
}

Datum typeName(Value tensor) { return Datum::ofOption(TypeAttr::get(tensor.getType())); }
Datum blockSize(Value tensor) {
  if (auto type = dyn_cast<quant::UniformQuantizedSubChannelType>(getElementTypeOrSelf(tensor)))
    for (auto [axis, size] : type.getBlockSizeInfo())
      if (axis + 1 == rankOf(tensor))
        return size;
  IntegerAttr size = describeTensor(tensor).blockSize;
  return size ? Datum(size.getInt()) : Datum();
}

Datum rank(Value tensor) {
  std::optional<int64_t> known = rankOf(tensor);
  return known ? Datum(*known) : Datum();
}

Datum shape(Value tensor) { return rankOf(tensor) ? Datum::listOf(storedShape(tensor)) : Datum(); }

Datum signature(Value tensor) {
  if (!isa<RankedTensorType>(tensor.getType()))
    return shape(tensor);
  return Datum::listOf(llvm::map_range(cast<TensorType>(tensor.getType()).getShape(),
                                       [](int64_t size) { return std::max<int64_t>(size, -1); }));
}

Datum shapeField(const Datum &owner, const EvaluationContext &evaluation) {
  if (!owner.tensor())
    return {};
  Datum sizes = evaluation.hidesDynamicSizes ? signature(owner.tensor()) : shape(owner.tensor());
  if (!evaluation.hidesDynamicSizes || !sizes.list())
    return sizes;
  return Datum::listOf(llvm::map_range(
      *sizes.list(), [](const Datum &size) { return size.number() < 0 ? Datum() : size; }));
}

Datum values(Value tensor) {
  constexpr size_t kMaxValues = size_t{1} << 20;
  std::optional<std::vector<double>> numbers = storedNumbers(tensor, kMaxValues);
  return numbers ? Datum::listOf(*numbers) : Datum();
}

Datum producer(const Datum &owner, const EvaluationContext &evaluation) {
  Operation *op = owner.tensor() ? owner.tensor().getDefiningOp() : nullptr;
  if (!op || isSource(op))
    return {};
  if (evaluation.queries && !expandsConstant(op))
    evaluation.queries->producerOf.push_back(owner.tensor());
  return op;
}

/// Whether the op counts as a user. An op that expands a constant is erased with its last user, so
/// it counts only while it has one.
bool isReader(Operation *op) {
  return isa<Operator>(op) &&
         (!expandsConstant(op) || llvm::any_of(op->getUsers(), [](Operation *user) {
           return user->hasTrait<OpTrait::IsTerminator>() || isReader(user);
         }));
}

/// Returns the tensor's users, sorted by kind and name, since placement changes the order of ops.
Datum readers(const Datum &owner, const EvaluationContext &evaluation) {
  if (!owner.tensor())
    return {};
  if (evaluation.queries)
    evaluation.queries->readersOf.push_back(owner.tensor());
  llvm::SmallSetVector<Operation *, 4> users(
      llvm::from_range, llvm::make_filter_range(owner.tensor().getUsers(), isReader));
  auto ops = users.takeVector();
  std::ranges::sort(ops, {}, [](Operation *op) {
    return std::pair(displayKind(cast<Operator>(op)), opName(op));
  });
  return Datum::listOf(ops);
}

Datum isOutput(const Datum &owner, const EvaluationContext &evaluation) {
  if (!owner.tensor())
    return {};
  if (evaluation.queries)
    evaluation.queries->asksForOutputs = true;
  // Each of a tensor's many users may ask, and the terminator's operands are quicker to search.
  constexpr unsigned kManyUses = 16;
  if (Block *block = owner.tensor().getParentBlock();
      owner.tensor().hasNUsesOrMore(kManyUses) && block &&
      isa_and_present<func::FuncOp>(block->getParentOp()))
    return llvm::is_contained(block->getTerminator()->getOperands(), owner.tensor());
  return llvm::any_of(owner.tensor().getUsers(),
                      [](Operation *user) { return user->hasTrait<OpTrait::IsTerminator>(); });
}

Datum sizedAtRunTime(const Datum &owner, const EvaluationContext &evaluation) {
  if (!owner.tensor())
    return {};
  return evaluation.sizedAtRunTime && evaluation.sizedAtRunTime->contains(owner.tensor());
}

Datum subgraphHasRunTimeSizes(const Datum &owner, const EvaluationContext &evaluation) {
  Block *block = evaluation.subgraph ? evaluation.subgraph : owner.op()->getBlock();
  return evaluation.sizedAtRunTime && llvm::any_of(*evaluation.sizedAtRunTime, [&](Value tensor) {
           return tensor.getParentBlock() == block;
         });
}

Datum operands(Operator op) { return Datum::listOf(op->getOperands()); }
Datum results(Operator op) { return Datum::listOf(op->getResults()); }
Datum result(Operator op) { return firstOf(op->getResults()); }

Datum tensors(Operator op) {
  Datum::List list;
  forEachTensor(op, [&](const OperatorTensor &tensor) { list.emplace_back(tensor.value); });
  return list;
}

Datum activations(Operator op) {
  Datum::List list;
  forEachTensor(op, [&](const OperatorTensor &tensor) {
    if (tensor.role == Role::Data && !isConstant(tensor.value))
      list.emplace_back(tensor.value);
  });
  return list;
}

Datum data(Operator op) {
  Datum::List list;
  forEachTensor(op, [&](const OperatorTensor &tensor) {
    if (tensor.role == Role::Data || tensor.role == Role::Weights)
      list.emplace_back(tensor.value);
  });
  return list;
}

/// Applies `Fold` to a list of numbers. Returns null for any other argument.
template <auto Fold>
Datum ofNumbers(const Datum &argument, const EvaluationContext &) {
  if (!argument.list())
    return {};
  SmallVector<double, 8> numbers;
  for (const Datum &item : *argument.list()) {
    std::optional<double> number = item.number();
    if (!number)
      return {};
    numbers.push_back(*number);
  }
  return Fold(numbers);
}

template <auto Function>
Datum ofNumber(const Datum &argument, const EvaluationContext &) {
  std::optional<double> number = argument.number();
  return number ? Datum(Function(*number)) : Datum();
}

template <auto Function>
Datum ofList(const Datum &argument, const EvaluationContext &) {
  return argument.list() ? Datum(Function(*argument.list())) : Datum();
}

Datum range(double count) {
  constexpr double kLongest = 1 << 20;
  if (!(count <= kLongest))
    return {};
  return Datum::listOf(llvm::seq<int64_t>(static_cast<int64_t>(std::fmax(count, 0))));
}

/// Broadcasts the shapes. A dynamic dimension takes the size of any other shape, unless that is 1.
Datum broadcast(const Datum::List &shapes) {
  Datum::List sizes;
  for (const Datum &shape : shapes) {
    if (!shape.list())
      return {};
    if (shape.list()->size() > sizes.size())
      sizes.insert(sizes.begin(), shape.list()->size() - sizes.size(), 1.0);
    for (auto [size, other] : llvm::zip(llvm::reverse(sizes), llvm::reverse(*shape.list()))) {
      if (size.number() == 1 || (size.isNull() && other.number() != 1))
        size = other;
      else if (other.number().value_or(1) != 1 && other != size)
        return {};
    }
  }
  return sizes;
}

using Numbers = ArrayRef<double>;
using Items = const Datum::List &;

} // namespace

bool hasReaderCount(const Datum &owner, double count, const EvaluationContext &evaluation) {
  if (!owner.tensor())
    return false;
  if (evaluation.queries)
    evaluation.queries->readersOf.push_back(owner.tensor());
  llvm::SmallPtrSet<Operation *, 4> found;
  for (Operation *user : llvm::make_filter_range(owner.tensor().getUsers(), isReader))
    if (found.insert(user).second && found.size() > count)
      return false;
  return found.size() == count;
}

void NeighbourQueries::addAllAround(Operation *op) {
  llvm::append_range(producerOf, op->getOperands());
  llvm::append_range(readersOf,
                     llvm::make_filter_range(op->getOperands(), std::not_fn(isConstant)));
  llvm::append_range(readersOf, op->getResults());
}

ArrayRef<Builtin> commonNames() {
  static constexpr Builtin kWords[] = {
      {"op", [](const Datum &op, const EvaluationContext &) { return op; }},
      {"operands", ofOp<operands>},
      {"results", ofOp<results>},
      {"result", ofOp<result>},
      {"tensors", ofOp<tensors>},
      {"activations", ofOp<activations>},
      {"data", ofOp<data>},
      {"subgraph_has_run_time_sizes", subgraphHasRunTimeSizes},
  };
  return kWords;
}

ArrayRef<Builtin> fields() {
  static constexpr Builtin kWords[] = {
      {"type", ofTensor<typeName>},
      {"shape", shapeField},
      {"signature", ofTensor<signature>},
      {"rank", ofTensor<rank>},
      {"elements", ofTensor<elementCount>},
      {"bytes", ofTensor<byteSize>},
      {"dynamic",
       ofTensor<[](Value t) { return !cast<TensorType>(t.getType()).hasStaticShape(); }>},
      {"sized_at_run_time", sizedAtRunTime},
      {"constant", ofTensor<isConstant>},
      {"variable", ofTensor<isVariable>},
      {"sparse", ofTensor<[](Value t) { return static_cast<bool>(describeTensor(t).sparsity); }>},
      {"values", ofTensor<values>},
      {"quantized", ofTensor<isQuantized>},
      {"per_axis", ofTensor<[](Value t) { return granularityOf(t) == Granularity::PerAxis; }>},
      {"blockwise", ofTensor<[](Value t) { return granularityOf(t) == Granularity::Blockwise; }>},
      {"block_size", ofTensor<blockSize>},
      {"scale", ofTensor<[](Value t) { return firstOf(affineOf(t.getType()).scales); }>},
      {"scales", ofTensor<[](Value t) { return Datum::listOf(affineOf(t.getType()).scales); }>},
      {"zero_point", ofTensor<[](Value t) { return firstOf(affineOf(t.getType()).zeroPoints); }>},
      {"zero_points",
       ofTensor<[](Value t) { return Datum::listOf(affineOf(t.getType()).zeroPoints); }>},
      {"quantized_dimension", ofTensor<[](Value t) { return affineOf(t.getType()).axis; }>},
      {"producer", producer, /*looksAtNeighbours=*/true},
      {"readers", readers, /*looksAtNeighbours=*/true},
      {"is_output", isOutput, /*looksAtNeighbours=*/true},

      {"kind", ofOp<displayKind>},
      {"version", ofOp<[](Operator op) { return int64_t{versionOf(op)}; }>},
      {"needed_version", ofOp<[](Operator op) { return int64_t{neededVersion(op)}; }>},
      {"shapes_agree", ofOp<storedShapesAgree>},
      {"is_rectified", ofOp<isRectified>},
      {"precision", ofOp<precisionOf>},
      {"inference_type", ofOp<[](Operator op) { return inferenceTypeOf(op); }>},
      {"macs", ofOp<[](Operator op) { return workloadOf(op).multiplyAccumulates; }>},
      {"bytes_touched", ofOp<[](Operator op) { return workloadOf(op).bytesTouched; }>},
      {"operands", ofOp<operands>},
      {"results", ofOp<results>},
      {"result", ofOp<result>},
  };
  return kWords;
}

ArrayRef<Builtin> functions() {
  static constexpr Builtin kWords[] = {
      {"len", ofList<[](Items list) { return int64_t{std::ssize(list)}; }>},
      {"all", ofList<[](Items list) { return llvm::all_of(list, std::mem_fn(&Datum::isTrue)); }>},
      {"any", ofList<[](Items list) { return llvm::any_of(list, std::mem_fn(&Datum::isTrue)); }>},
      {"sum", ofNumbers<[](Numbers n) { return llvm::sum_of(n); }>},
      {"product", ofNumbers<[](Numbers n) { return llvm::product_of(n); }>},
      {"min", ofNumbers<[](Numbers n) { return n.empty() ? Datum() : *llvm::min_element(n); }>},
      {"max", ofNumbers<[](Numbers n) { return n.empty() ? Datum() : *llvm::max_element(n); }>},
      {"abs", ofNumber<[](double x) { return std::abs(x); }>},
      {"ceil", ofNumber<[](double x) { return std::ceil(x); }>},
      {"floor", ofNumber<[](double x) { return std::floor(x); }>},
      {"f32", ofNumber<[](double x) { return double{static_cast<float>(x)}; }>},
      {"range", ofNumber<range>},
      {"broadcast", ofList<broadcast>},
  };
  return kWords;
}

Datum ownDatum(Operator op, StringRef name) {
  ArrayRef<StringRef> names = op.getFacts().operandNames;
  size_t position = llvm::find(names, name) - names.begin();
  if (position == names.size())
    return Datum::ofOption(optionOf(op, name));
  return position < op->getNumOperands() ? op->getOperand(position) : Datum();
}

} // namespace tac::tfl
