#include "transforms/rewrites/decompose/Emitter.h"

#include "dialect/Constants.h"
#include "dialect/Results.h"
#include "dialect/TensorFacts.h"
#include "dialect/expression/Datum.h"
#include "quantization/Parameters.h"
#include "quantization/ScaleRules.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;
using llvm::formatv;

namespace tac::decompose {

static constexpr int64_t kMaxElements = 1 << 26;

std::string describe(Attribute value) {
  if (auto ref = dyn_cast<decomp::TensorRefAttr>(value))
    return formatv("{0}", ref.getTensorType());
  if (auto resizable = dyn_cast<decomp::ResizableAttr>(value))
    return describe(resizable.getStored());
  if (auto list = dyn_cast<ArrayAttr>(value))
    return "[" + llvm::join(llvm::map_range(list, describe), ", ") + "]";
  return isa<IntegerAttr, FloatAttr>(value) ? tfl::Datum::ofOption(value).text()
                                            : formatv("{0}", value).str();
}

LogicalResult Emitter::halt(const Twine &message, bool isError) {
  if (!failureReason)
    failureReason = {place, message.str(), isError};
  return failure();
}

decomp::TensorRefAttr Emitter::refer(Value tensor) {
  tensors.push_back(tensor);
  return decomp::TensorRefAttr::get(old.getContext(), tensors.size() - 1, tensor.getType());
}

decomp::TensorRefAttr Emitter::absent() { return refer(out.absent()); }

Value Emitter::tensorOf(Attribute ref) {
  if (isa<DenseElementsAttr>(ref))
    return constant(ref);
  auto own = dyn_cast<decomp::TensorRefAttr>(ref);
  if (own && own.getNumber() < tensors.size())
    return tensors[own.getNumber()];
  (void)fail(describe(ref) + " is not a tensor");
  return nullptr;
}

Value Emitter::data(Attribute ref) {
  Value tensor = tensorOf(ref);
  if (!tensor || tensor.getDefiningOp() != old)
    return tensor;
  (void)fail("decomp.result gives a type and a shape, but no data; compute that from the operands");
  return nullptr;
}

/// Returns the value as each kind of attribute that an op might declare for it.
static SmallVector<Attribute, 3> attributeVariants(Attribute value) {
  Builder builder(value.getContext());
  SmallVector<Attribute, 3> forms = {value};
  auto number = [&](Attribute item) { return tfl::Datum::ofOption(item).number(); };
  if (std::optional<double> own = number(value)) {
    if (*own == std::floor(*own) && std::abs(*own) <= INT32_MAX)
      forms.push_back(builder.getI32IntegerAttr(static_cast<int32_t>(*own)));
    forms.push_back(builder.getF32FloatAttr(static_cast<float>(*own)));
  } else if (auto list = dyn_cast<ArrayAttr>(value);
             list && llvm::all_of(list, [&](Attribute item) { return number(item).has_value(); })) {
    forms.push_back(builder.getF32ArrayAttr(
        llvm::map_to_vector(list, [&](Attribute n) { return static_cast<float>(*number(n)); })));
  }
  return forms;
}

LogicalResult Emitter::fitOptions(OperationName name, NamedAttrList &options) {
  constexpr StringLiteral kActivation = "fused_activation_function";
  NamedAttrList fitted;
  if (llvm::is_contained(name.getAttributeNames(), kActivation))
    fitted.set(kActivation, StringAttr::get(old.getContext(), "NONE"));
  for (NamedAttribute option : options) {
    auto forms = attributeVariants(option.getValue());
    const Attribute *form = llvm::find_if(forms, [&](Attribute candidate) {
      NamedAttrList alone;
      alone.set(option.getName(), candidate);
      bool fits = true;
      (void)name.verifyInherentAttrs(alone, [&] {
        fits = false;
        return InFlightDiagnostic();
      });
      return fits;
    });
    if (form == forms.end())
      return fail(formatv("{0} cannot have {1} as its {2}", name.stripDialect(),
                          describe(option.getValue()), option.getName().getValue()));
    fitted.set(option.getName(), *form);
  }
  options = fitted;
  return success();
}

FailureOr<Shape> Emitter::shapeFrom(Attribute sizes) {
  tfl::Datum list = tfl::Datum::ofOption(sizes);
  if (!list.list())
    return fail(describe(sizes) + " is not a shape");
  Shape shape;
  for (const tfl::Datum &size : *list.list()) {
    double count = size.number().value_or(-2);
    if (count < -1 || count > INT32_MAX || count != std::floor(count))
      return fail(describe(sizes) + " is not a shape");
    shape.push_back({count < 0 ? 1 : static_cast<int64_t>(count), count < 0});
  }
  return shape;
}

static std::string describeAll(ValueRange tensors) {
  return llvm::join(
      llvm::map_range(tensors, [](Value tensor) { return formatv("{0}", tensor.getType()).str(); }),
      ", ");
}

LogicalResult Emitter::inferResults(OperationName name, ValueRange operands,
                                    const NamedAttrList &options, SmallVectorImpl<Shape> &shapes,
                                    Type &element) {
  OperationState state(place, name, operands, {}, options.getAttrs());
  auto probe = cast<tfl::Operator>(Operation::create(state));
  llvm::scope_exit cleanUp([&] { probe->erase(); });
  bool isStated = static_cast<bool>(element);
  element = isStated ? element : tfl::inferElement(probe);
  // Do not infer a per-axis quantized type, since the op may move or remove that axis.
  if (!element || (!isStated && tfl::affineOf(element).scales.size() > 1))
    return fail(formatv("the type of this {0} does not follow from its operands; give it a {1}",
                        probe.getBuiltinName(), decomp::kResultType));
  if (!shapes.empty())
    return success();
  auto inferred = tfl::inferShapes(probe);
  if (!inferred)
    return fail(formatv(
        "cannot infer the result shape of this {0} of {1}; check those, and that it has all "
        "its options, or give it a {2}",
        probe.getBuiltinName(), describeAll(operands), decomp::kResultShape));
  for (const tfl::InferredShape &own : *inferred) {
    Shape &shape = shapes.emplace_back();
    for (auto [stored, stated] : llvm::zip_equal(own.stored, own.stated))
      shape.push_back({stored, ShapedType::isDynamic(stated)});
  }
  return success();
}

/// Verifies a new op, and checks that kernels can run it. The dialect's verifier is not enough, as
/// it accepts anything that a file can hold.
LogicalResult Emitter::check(tfl::Operator op) {
  {
    ScopedDiagnosticHandler relay(op.getContext(),
                                  [&](Diagnostic &fault) { (void)fail(fault.str()); });
    if (failed(verify(op)))
      return failure();
  }
  StringRef name = op.getBuiltinName();
  if (!llvm::all_of(op->getResults(), hasUsableShape))
    return decline(formatv("a {0} would be empty, or have over 2^31 elements", name));
  SmallVector<std::optional<tfl::Element>> data;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    Type element = getElementTypeOrSelf(tensor.value);
    tfl::Affine affine = tfl::affineOf(element);
    if (tensor.role == tfl::Role::Data && !tensor.isResult)
      data.push_back(tfl::elementOf(element));
    if (tensor.role == tfl::Role::Index && !isa<IntegerType>(element))
      (void)fail(
          formatv("{0} cannot take its positions or sizes from {1}", name, tensor.value.getType()));
    if (auto shape = tfl::storedShape(tensor.value);
        tensor.isResult && affine.scales.size() > 1 &&
        (affine.axis >= std::ssize(shape) || shape[affine.axis] != std::ssize(affine.scales)))
      (void)fail(
          formatv("the {0} scales of this {1} do not fit its shape", affine.scales.size(), name));
  });
  if (!op.getFacts().resultShapes.empty() && !llvm::all_equal(data))
    return fail(formatv("{0} cannot mix the types of {1}", name, describeAll(op->getOperands())));
  if (std::string fault = failureReason ? "" : quantization::whyScalesAreIllegal(op);
      !fault.empty())
    return fail(
        formatv("no kernel computes this {0}, as {1}; give its constants a type, or it a {2}", name,
                fault, decomp::kResultType));
  return failure(failureReason.has_value());
}

FailureOr<ValueRange> Emitter::builtin(StringRef name, ValueRange operands, NamedAttrList options) {
  RegisteredOperationName kind = *tfl::opOfBuiltin(name, *old.getContext());
  SmallVector<Type, 1> elements;
  if (Attribute stated = options.erase(decomp::kResultType))
    for (Attribute own : isa<ArrayAttr>(stated) ? cast<ArrayAttr>(stated).getValue() : stated) {
      Type type = isa<TypeAttr>(own) ? cast<TypeAttr>(own).getValue() : nullptr;
      if (!type || isa<TensorType>(type) || !tfl::elementOf(type))
        return fail(describe(own) + " is not an element type, such as f32");
      elements.push_back(type);
    }
  Type element = elements.empty() ? nullptr : elements.back();
  SmallVector<Shape, 1> shapes;
  if (Attribute stated = options.erase(decomp::kResultShape)) {
    auto list = dyn_cast<ArrayAttr>(stated);
    bool isNested = list && !list.empty() && isa<ArrayAttr>(list[0]);
    for (Attribute sizes : isNested ? list.getValue() : ArrayRef(stated)) {
      FailureOr<Shape> shape = shapeFrom(sizes);
      if (failed(shape))
        return failure();
      shapes.push_back(*shape);
    }
  }
  if (failed(fitOptions(kind, options)) ||
      failed(inferResults(kind, operands, options, shapes, element)))
    return failure();
  // Results with no element type of their own use the last one.
  elements.resize(shapes.size(), element);
  Operation *op = out.addWithResults(kind.stripDialect(), operands, options, shapes, elements);
  if (failed(check(cast<tfl::Operator>(op))))
    return failure();
  return ValueRange(op->getResults());
}

/// Flattens nested lists into a shape and numbers. Returns false if they are ragged or not numeric.
static bool flatten(const tfl::Datum &values, size_t depth, SmallVectorImpl<int64_t> &shape,
                    std::vector<double> &numbers) {
  const tfl::Datum::List *list = values.list();
  if (!list) {
    numbers.push_back(values.number().value_or(0));
    return values.number() && depth == shape.size();
  }
  if (numbers.empty() && depth == shape.size())
    shape.push_back(std::ssize(*list));
  return depth < shape.size() && shape[depth] == std::ssize(*list) &&
         llvm::all_of(
             *list,
             [&](const tfl::Datum &item) { return flatten(item, depth + 1, shape, numbers); });
}

static Type usualElementOf(Attribute values) {
  Builder builder(values.getContext());
  if (values.walk([](FloatAttr) { return WalkResult::interrupt(); }).wasInterrupted())
    return builder.getF32Type();
  auto stopAtNumber = [](IntegerAttr n) { return WalkResult(success(isa<BoolAttr>(n))); };
  return values.walk(stopAtNumber).wasInterrupted() ? builder.getI32Type() : builder.getI1Type();
}

static bool holdsExactly(quantization::Parameters parameters, quantization::Storage storage,
                         double number) {
  double stored = (number / parameters.scale) + static_cast<double>(parameters.zeroPoint);
  return std::abs(stored - std::round(stored)) < 1e-4 && std::llround(stored) >= storage.least() &&
         std::llround(stored) <= storage.most();
}

/// Returns `number` as an attribute of type `storage`, or null if that type cannot represent it.
static Attribute elementOfValue(double number, Type storage) {
  if (isa<FloatType>(storage))
    return FloatAttr::get(storage, number);
  auto integer = dyn_cast<IntegerType>(storage);
  if (!integer || number != std::floor(number))
    return nullptr;
  unsigned bits = integer.getWidth();
  bool isUnsigned = integer.isUnsigned() || bits == 1;
  double limit = std::ldexp(1, static_cast<int>(std::min(isUnsigned ? bits : bits - 1, 63U)));
  if (number >= limit || number < (isUnsigned ? 0 : -limit))
    return nullptr;
  return IntegerAttr::get(storage, APInt(bits, static_cast<int64_t>(number), !isUnsigned));
}

Value Emitter::constant(Attribute values, Type element, Attribute shape, bool picksScale) {
  auto refuse = [&](const Twine &why) {
    (void)fail(why);
    return Value();
  };
  SmallVector<int64_t> sizes;
  std::vector<double> numbers;
  if (auto dense = dyn_cast<DenseElementsAttr>(values)) {
    std::optional<tfl::Element> own = tfl::elementOf(dense.getType());
    if (own && dense.getNumElements() <= kMaxElements)
      numbers = tfl::storedNumbers(dense, *own).value_or(std::vector<double>());
    llvm::append_range(sizes, dense.getType().getShape());
    element = element ? element : dense.getElementType();
  } else if (!flatten(tfl::Datum::ofOption(values), 0, sizes, numbers)) {
    numbers.clear();
  }
  if (numbers.empty())
    return refuse(describe(values) + " is not a number, or lists of numbers of one length");
  if (shape) {
    FailureOr<Shape> wanted = shapeFrom(shape);
    if (failed(wanted))
      return nullptr;
    if (llvm::any_of(*wanted, [](Size size) { return size.isDynamic; }))
      return refuse("a constant cannot have the dynamic dimension in " + describe(shape) +
                    "; let it broadcast");
    sizes = llvm::map_to_vector(*wanted, [](Size size) { return size.stored; });
    double count = llvm::product_of(sizes, 1.0);
    if (count < 1 || count > kMaxElements ||
        (numbers.size() != 1 && count != static_cast<double>(numbers.size())))
      return refuse(formatv("{0} numbers cannot fill a constant of shape {1}", numbers.size(),
                            describe(shape)));
  }
  element = element ? element : usualElementOf(values);
  if (auto quantized = quantization::parametersOf(element)) {
    auto [parameters, storage] = *quantized;
    if (picksScale &&
        !llvm::all_of(numbers, [&](double n) { return holdsExactly(parameters, storage, n); })) {
      auto [least, most] = std::ranges::minmax(numbers);
      parameters = quantization::activationParameters({least, most}, storage);
      element = quantization::typeOf(parameters, storage, old.getContext());
    }
    for (double &number : numbers)
      number = std::round(number / parameters.scale) + static_cast<double>(parameters.zeroPoint);
  }
  std::optional<tfl::Element> stored = tfl::elementOf(element);
  if (!stored || isa<TensorType>(element) || tfl::affineOf(element).scales.size() > 1)
    return refuse(formatv("a constant cannot be made of the type {0}", element));
  Type storage = tfl::typeOf(*stored, old.getContext());
  SmallVector<Attribute> elements;
  for (double number : numbers)
    if (!elements.emplace_back(elementOfValue(number, storage)))
      return refuse(formatv("{0} cannot hold {1}", element, describe(values)));
  return out.constant(DenseElementsAttr::get(RankedTensorType::get(sizes, storage), elements),
                      element);
}

LogicalResult Emitter::replaceResults(ArrayRef<Attribute> refs) {
  if (refs.size() != old->getNumResults())
    return fail(
        formatv("it gives {0} results, and the op has {1}", refs.size(), old->getNumResults()));
  auto isDynamic = [](Value tensor) {
    auto type = dyn_cast<TensorType>(tensor.getType());
    return type && !type.hasStaticShape();
  };
  llvm::DenseSet<Value> taken(old->operand_begin(), old->operand_end());
  for (auto [result, ref] : llvm::zip_equal(old->getResults(), refs)) {
    Value value = data(ref);
    if (!value)
      return failure();
    if (getElementTypeOrSelf(value) != getElementTypeOrSelf(result) ||
        failed(verifyCompatibleShape(value.getType(), result.getType())))
      return fail(formatv("it gives {0} for result {1}, where the op has {2}", value.getType(),
                          result.getResultNumber(), result.getType()));
    if (isDynamic(result) && !isDynamic(value) && llvm::any_of(old->getOperands(), isDynamic))
      return fail(formatv("it fixes the dynamic dimension of {0} as {1}; use -1 for that size",
                          result.getType(), value.getType()));
    // Each result must be a distinct, non-constant tensor, so copy it with a reshape if needed.
    if (!taken.insert(value).second || tfl::isConstant(value))
      value = out.reshape(value, out.shapeOf(value));
    out.replace(result, value);
  }
  return success();
}

} // namespace tac::decompose
