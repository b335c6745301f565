// Expands a decomposition by partial evaluation. It interprets the `decomp.func` with attributes as
// values: ops on compile-time values are folded, and ops on tensors are sent to the Emitter.

#include "transforms/rewrites/decompose/Expander.h"

#include "dialect/Constants.h"
#include "dialect/TensorFacts.h"
#include "dialect/ops/Sources.h"
#include "transforms/rewrites/decompose/Arguments.h"
#include "transforms/rewrites/decompose/Integers.h"
#include "transforms/rewrites/decompose/ResizableValues.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using llvm::formatv;

namespace tac::decompose {

namespace {

using Attributes = SmallVector<Attribute, 2>;

/// Returns the values with each list replaced by its items.
Attributes flattened(ArrayRef<Attribute> values) {
  Attributes items;
  for (const Attribute &value : values)
    llvm::append_range(items, isa<ArrayAttr>(value) ? cast<ArrayAttr>(value).getValue() : value);
  return items;
}

/// The element types bound to a function's type variables in one call.
class TypeVariables {
public:
  explicit TypeVariables(decomp::FuncOp function) : declared(function.getTypeVariables()) {}

  /// Binds the variable to the element type of a tensor or list of tensors. Returns the reason for
  /// a mismatch, or an empty string.
  std::string bind(StringRef variable, Attribute value) {
    for (Attribute item : variable.empty() ? Attributes() : flattened(value)) {
      auto ref = dyn_cast<decomp::TensorRefAttr>(item);
      std::optional<tfl::Element> element =
          ref ? tfl::elementOf(ref.getTensorType()) : std::nullopt;
      if (!element)
        continue;
      StringRef name = tfl::nameOf(*element);
      auto allowed = declared.getAs<ArrayAttr>(variable).getAsValueRange<StringAttr>();
      if (!allowed.empty() && !llvm::is_contained(allowed, name))
        return formatv("{0} would be {1}, which is not among {2}", variable, name,
                       llvm::join(allowed, ", "));
      if (StringRef earlier = bound.try_emplace(variable, name).first->second; earlier != name)
        return formatv("{0} would be both {1} and {2}", variable, earlier, name);
    }
    return "";
  }

private:
  DictionaryAttr declared;
  llvm::SmallDenseMap<StringRef, StringRef> bound;
};

class Expander {
public:
  explicit Expander(Emitter &emitter) : emitter(emitter), resizable(emitter) {}

  /// Interprets a call. A type mismatch is an error, except in the arguments of the outermost
  /// function, where it means that the decomposition does not apply.
  FailureOr<Attributes> call(decomp::FuncOp function, ArrayRef<Attribute> arguments,
                             bool isOutermost) {
    TypeVariables variables(function);
    for (auto [position, argument] : llvm::enumerate(arguments))
      if (std::string fault = variables.bind(function.getParameter(position).variable, argument);
          !fault.empty())
        return isOutermost ? emitter.decline(fault) : emitter.fail(fault);
    FailureOr<Attributes> results = run(function.getBody().front(), arguments);
    if (failed(results))
      return failure();
    for (auto [variable, result] :
         llvm::zip_equal(function.getResultVariables().getAsValueRange<StringAttr>(), *results))
      if (std::string fault = variables.bind(variable, result); !fault.empty())
        return emitter.fail(fault);
    if (isOutermost)
      for (Attribute result : flattened(*results))
        if (failed(resizable.refuse(emitter.tensorOf(result))))
          return failure();
    return results;
  }

private:
  /// Interprets a block. Functions cannot recurse, so all calls share one table of values.
  FailureOr<Attributes> run(Block &block, ArrayRef<Attribute> arguments) {
    for (auto [argument, value] : llvm::zip_equal(block.getArguments(), arguments))
      known[argument] = value;
    for (Operation &op : block) {
      emitter.place = op.getLoc();
      if (--stepsLeft < 0)
        return emitter.fail("the expansion takes over a million steps; check its loops");
      if (&op == block.getTerminator())
        break;
      FailureOr<Attributes> results = evaluate(&op);
      if (failed(results))
        return failure();
      for (auto [result, value] : llvm::zip_equal(op.getResults(), *results))
        known[result] = value;
    }
    return valuesOf(block.getTerminator()->getOperands());
  }

  Attributes valuesOf(ValueRange values) const {
    return llvm::map_to_vector<2>(values, [&](Value value) { return known.lookup(value); });
  }

  template <typename Op>
  Attribute givenOf(Op op) const {
    return op.getGiven() ? known.lookup(op.getGiven()) : op.getLiteralAttr();
  }

  template <typename Op>
  NamedAttrList optionsOf(Op op) const {
    NamedAttrList options(op.getOptionLiterals());
    for (auto [name, value] : llvm::zip_equal(op.getOptionNames(), op.getOptionValues()))
      options.set(cast<StringAttr>(name), known.lookup(value));
    return options;
  }

  FailureOr<Attributes> tensorResult(Value tensor) {
    if (!tensor)
      return failure();
    return Attributes{emitter.refer(tensor)};
  }

  FailureOr<Attributes> evaluate(Operation *op) {
    return TypeSwitch<Operation *, FailureOr<Attributes>>(op)
        .Case<decomp::CallOp, decomp::RequireOp, decomp::BuiltinOp, decomp::TensorOp,
              decomp::ResultOp, decomp::ValuesOp, decomp::RawDataOp, decomp::FromRawOp,
              decomp::RescaleOp, decomp::CastOp, decomp::ShapeOp, decomp::StoredShapeOp,
              decomp::HasFixedShapeOp, decomp::ComputesInHalfOp, scf::IfOp, scf::ForOp,
              tfl::Operator>([&](auto own) { return visit(own); })
        .Case<tfl::ConstOp, tfl::QConstOp>([&](auto constant) {
          return tensorResult(emitter.out.constant(constant.getValue(),
                                                   getElementTypeOrSelf(constant.getOutput())));
        })
        .Case([&](tfl::NoValueOp) { return Attributes{emitter.absent()}; })
        .Default([&](Operation *) { return fold(op); });
  }

  FailureOr<Attributes> fold(Operation *op) {
    // Retry, since a fold may first update the op in place without giving a result.
    constexpr int kAttempts = 3;
    constexpr size_t kMaxItems = 1 << 24;
    // Folders do not understand values marked as resizable, so strip the marks. List ops only pass
    // their items along, so those keep theirs.
    bool isOnList = isa<decomp::BuildListOp, decomp::LengthOp, decomp::GetElementOp>(op);
    bool isResizable = false;
    auto operands = [&] {
      Attributes values = valuesOf(op->getOperands());
      for (auto [position, value] : llvm::enumerate(values))
        if (!isOnList || (position > 0 && isa<decomp::GetElementOp>(op))) {
          isResizable |= ResizableValues::isIn(value);
          value = ResizableValues::stored(value);
        }
      return values;
    };
    SmallVector<OpFoldResult> folded;
    for (int attempt = 0; attempt < kAttempts && folded.empty(); ++attempt)
      if (op->getNumRegions() != 0 || failed(op->fold(operands(), folded)))
        break;
    auto results = llvm::map_to_vector<2>(folded, [&](OpFoldResult result) {
      return isa<Value>(result) ? known.lookup(cast<Value>(result)) : cast<Attribute>(result);
    });
    if (results.empty() || llvm::is_contained(results, nullptr))
      return emitter.fail(
          formatv("{0} does not fold at compile time, given {1}", op->getName().getStringRef(),
                  describe(ArrayAttr::get(op->getContext(), valuesOf(op->getOperands())))));
    if (isResizable &&
        llvm::any_of(op->getResultTypes(), [](Type type) { return !type.isIntOrIndexOrFloat(); }))
      return emitter.decline(kReliesOnSize);
    if (isResizable)
      results = llvm::map_to_vector<2>(results, ResizableValues::mark);
    auto list = dyn_cast<ArrayAttr>(results.front());
    itemsMade += list && isa<decomp::BuildListOp>(op) ? list.size() : 0;
    if (itemsMade > kMaxItems)
      return emitter.fail("its lists grow too long; check its loops");
    return results;
  }

  FailureOr<Attributes> visit(decomp::CallOp op) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<decomp::FuncOp>(op, op.getCalleeAttr());
    Attributes arguments = valuesOf(op.getValues());
    while (arguments.size() < callee.getParameters().size()) {
      decomp::Parameter parameter = callee.getParameter(arguments.size());
      arguments.push_back(isa<decomp::AnyTensorType>(parameter.type)
                              ? emitter.absent()
                              : decomp::asValueOf(parameter.type, parameter.fallback));
    }
    return call(callee, arguments, /*isOutermost=*/false);
  }

  FailureOr<int64_t> integerOf(Value value) {
    if (ResizableValues::isIn(known.lookup(value)))
      return emitter.decline(kReliesOnSize);
    auto integer = dyn_cast<IntegerAttr>(known.lookup(value));
    if (!integer || integer.getValue().getSignificantBits() > 48)
      return emitter.fail(describe(known.lookup(value)) + " is not a count or a truth value");
    return integer.getValue().getSExtValue();
  }

  FailureOr<Attributes> visit(decomp::RequireOp op) {
    FailureOr<int64_t> holds = integerOf(op.getCondition());
    if (failed(holds) || *holds == 0)
      return emitter.decline("it needs " + op.getNeed());
    return Attributes();
  }

  FailureOr<Attributes> visit(scf::IfOp op) {
    FailureOr<int64_t> holds = integerOf(op.getCondition());
    if (failed(holds))
      return failure();
    Region &taken = *holds != 0 ? op.getThenRegion() : op.getElseRegion();
    return taken.empty() ? Attributes() : run(taken.front(), {});
  }

  FailureOr<Attributes> visit(scf::ForOp op) {
    FailureOr<int64_t> index = integerOf(op.getLowerBound());
    FailureOr<int64_t> end = integerOf(op.getUpperBound());
    FailureOr<int64_t> step = integerOf(op.getStep());
    if (failed(index) || failed(end) || failed(step) || *step <= 0)
      return emitter.fail("a loop's step must be positive");
    FailureOr<Attributes> carried = valuesOf(op.getInitArgs());
    for (; *index < *end && succeeded(carried); *index += *step) {
      carried->insert(carried->begin(), IntegerAttr::get(op.getInductionVar().getType(), *index));
      carried = run(*op.getBody(), *carried);
    }
    return carried;
  }

  FailureOr<Attributes> emit(StringRef builtin, ValueRange values, NamedAttrList options) {
    SmallVector<Value> operands;
    for (Attribute ref : flattened(valuesOf(values)))
      if (!operands.emplace_back(emitter.data(ref)))
        return failure();
    // Emitting an op is far more expensive than a fold, so count it as several steps.
    constexpr int64_t kStepsPerOp = 10;
    stepsLeft -= kStepsPerOp;
    if (failed(resizable.prepare(builtin, operands, options)))
      return failure();
    FailureOr<ValueRange> results = emitter.builtin(builtin, operands, options);
    if (failed(results))
      return failure();
    return llvm::map_to_vector<2>(*results, [&](Value t) { return Attribute(emitter.refer(t)); });
  }

  FailureOr<Attributes> visit(decomp::BuiltinOp op) {
    FailureOr<Attributes> results = emit(op.getBuiltin(), op.getValues(), optionsOf(op));
    if (succeeded(results) &&
        llvm::any_of(op.getResultTypes(), llvm::IsaPred<decomp::TensorListType>))
      return Attributes{ArrayAttr::get(op.getContext(), *results)};
    if (succeeded(results) && results->size() != op.getNumResults())
      return emitter.fail(formatv("this {0} has {1} results; state them, or '-> list'",
                                  op.getBuiltin(), results->size()));
    return results;
  }

  /// Emits a tfl op with its declared element type. Result shapes are inferred, unless the op has
  /// no shape rule and declares static shapes.
  FailureOr<Attributes> visit(tfl::Operator op) {
    if (!isMemoryEffectFree(op) || op->getNumResults() == 0)
      return emitter.fail(formatv("a {0} has state or a body", op.getBuiltinName()));
    Builder builder(op);
    NamedAttrList options;
    op->getName().populateInherentAttrs(op, options);
    options.set(decomp::kResultType, TypeAttr::get(getElementTypeOrSelf(op->getResult(0))));
    SmallVector<Attribute> shapes;
    for (Type type : op->getResultTypes())
      if (auto tensor = dyn_cast<TensorType>(type); tensor && tensor.hasStaticShape())
        shapes.push_back(builder.getI64ArrayAttr(tensor.getShape()));
    if (op.getFacts().resultShapes.empty() && shapes.size() == op->getNumResults())
      options.set(decomp::kResultShape, builder.getArrayAttr(shapes));
    FailureOr<Attributes> results = emit(op.getBuiltinName(), op->getOperands(), options);
    auto typeOf = [](Attribute ref) { return cast<decomp::TensorRefAttr>(ref).getTensorType(); };
    if (succeeded(results) &&
        failed(verifyCompatibleShapes(llvm::map_to_vector(*results, typeOf), op->getResultTypes())))
      return emitter.fail(formatv("this {0} gives {1}, not what it states", op.getBuiltinName(),
                                  describe(builder.getArrayAttr(*results))));
    return results;
  }

  FailureOr<Attributes> visit(decomp::TensorOp op) {
    NamedAttrList options = optionsOf(op);
    Value like = op.getLike() ? emitter.tensorOf(known.lookup(op.getLike())) : nullptr;
    Attribute stated = options.get("type");
    if (stated && !isa<TypeAttr>(stated))
      return emitter.fail(describe(stated) + " is not an element type, such as f32");
    if (!givenOf(op) || (op.getLike() && !like) || (stated && like))
      return emitter.fail("a constant needs a value, and at most one of 'like' and a type");
    Type element = like ? getElementTypeOrSelf(like) : Type();
    element = stated ? cast<TypeAttr>(stated).getValue() : element;
    if (ResizableValues::isIn(options.get("shape")))
      return emitter.decline(kReliesOnSize);
    Value constant =
        emitter.constant(ResizableValues::stored(givenOf(op)), element, options.get("shape"),
                         /*picksScale=*/static_cast<bool>(like));
    resizable.noteConstant(constant, givenOf(op));
    return tensorResult(constant);
  }

  FailureOr<Attributes> visit(decomp::ShapeOp op) {
    FailureOr<Attributes> sizes = fold(op);
    if (failed(sizes))
      return failure();
    return Attributes{resizable.markSizes(emitter.tensorOf(known.lookup(op.getTensor())),
                                          cast<ArrayAttr>(sizes->front()))};
  }

  /// Declines a cast of a resizable dimension to a static size, which later ops could rely on.
  FailureOr<Attributes> visit(decomp::CastOp op) {
    FailureOr<Attributes> results = fold(op);
    auto wanted = dyn_cast<RankedTensorType>(op.getType());
    if (failed(results) || !wanted)
      return results;
    for (auto [stated, size] :
         llvm::zip(wanted.getShape(), emitter.out.shapeOf(emitter.tensorOf(results->front()))))
      if (size.canChange() && !ShapedType::isDynamic(stated))
        return emitter.decline(kReliesOnSize);
    return results;
  }

  FailureOr<Attributes> visit(decomp::StoredShapeOp op) {
    Value tensor = emitter.tensorOf(known.lookup(op.getTensor()));
    if (!tensor)
      return failure();
    return Attributes{Builder(op).getI64ArrayAttr(tfl::storedShape(tensor))};
  }

  FailureOr<Attributes> visit(decomp::HasFixedShapeOp op) {
    Value tensor = emitter.tensorOf(known.lookup(op.getTensor()));
    if (!tensor)
      return failure();
    return Attributes{
        BoolAttr::get(op.getContext(), !emitter.out.context().resizing.canChange(tensor))};
  }

  FailureOr<Attributes> visit(decomp::ComputesInHalfOp op) {
    return Attributes{BoolAttr::get(op.getContext(), emitter.out.context().computesInHalf)};
  }

  FailureOr<Attributes> visit(decomp::ResultOp op) {
    if (op.getPosition() >= emitter.old->getNumResults())
      return emitter.decline(formatv("the op has no result {0}", op.getPosition()));
    return tensorResult(emitter.old->getResult(op.getPosition()));
  }

  FailureOr<Attributes> visit(decomp::ValuesOp op) {
    constexpr size_t kMaxValues = 1 << 16;
    Value tensor = emitter.tensorOf(known.lookup(op.getTensor()));
    if (failed(resizable.refuse(tensor)))
      return failure();
    auto numbers = tensor ? tfl::storedNumbers(tensor, kMaxValues) : std::nullopt;
    if (!numbers)
      return emitter.decline("it needs a dense constant of up to 65,536 numbers");
    Builder builder(op);
    if (isa<FloatType>(getElementTypeOrSelf(tensor)))
      return Attributes{builder.getF64ArrayAttr(*numbers)};
    return Attributes{builder.getI64ArrayAttr(llvm::to_vector_of<int64_t>(*numbers))};
  }

  Value dataOf(Value value) {
    Value tensor = emitter.data(known.lookup(value));
    return succeeded(resizable.refuse(tensor)) ? tensor : nullptr;
  }

  FailureOr<Attributes> visit(decomp::RawDataOp op) {
    Value tensor = dataOf(op.getTensor());
    return tensorResult(tensor ? rawData(emitter, tensor) : nullptr);
  }

  FailureOr<Attributes> visit(decomp::FromRawOp op) {
    Value integers = dataOf(op.getInput());
    Value like = emitter.tensorOf(known.lookup(op.getLike()));
    return tensorResult(integers && like ? fromRaw(emitter, integers, like) : nullptr);
  }

  FailureOr<Attributes> visit(decomp::RescaleOp op) {
    if (ResizableValues::isIn(givenOf(op)))
      return emitter.decline(kReliesOnSize);
    Value integers = dataOf(op.getInput());
    return tensorResult(integers ? rescale(emitter, integers, givenOf(op)) : nullptr);
  }

  Emitter &emitter;
  ResizableValues resizable;
  llvm::DenseMap<Value, Attribute> known;
  int64_t stepsLeft = 1'000'000;
  size_t itemsMade = 0;
};

} // namespace

LogicalResult expand(decomp::FuncOp function, Emitter &emitter) {
  emitter.place = function.getLoc();
  FailureOr<SmallVector<Attribute>> arguments = argumentsFor(function, emitter);
  if (failed(arguments))
    return failure();
  FailureOr<Attributes> results =
      Expander(emitter).call(function, *arguments, /*isOutermost=*/true);
  return failed(results) ? failure() : emitter.replaceResults(flattened(*results));
}

} // namespace tac::decompose
