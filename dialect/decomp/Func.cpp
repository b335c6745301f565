// The syntax and the verifier of a function.
#include "dialect/decomp/Syntax.h"

#include "dialect/ElementTypes.h"
#include "dialect/Interfaces.h"
#include "dialect/expression/Expression.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace tac::decomp {

static constexpr StringLiteral kName = "name", kVariable = "variable", kDefault = "default";

Parameter FuncOp::getParameter(size_t position) {
  auto entry = cast<DictionaryAttr>(getParameters()[position]);
  auto text = [&](StringRef key) {
    auto value = entry.getAs<StringAttr>(key);
    return value ? value.getValue() : StringRef();
  };
  return {text(kName), getFunctionType().getInput(position), text(kVariable), entry.get(kDefault)};
}

void FuncOp::getAsmBlockArgumentNames(Region &region, OpAsmSetValueNameFn setName) {
  for (BlockArgument argument : region.getArguments())
    setName(argument, getParameter(argument.getArgNumber()).name);
}

//===----------------------------------------------------------------------===//
// @name<T: [f32, i8], U>(%x: tensor<T>, %alpha: f32 = 0.2) -> tensor<T> attributes {...} {...}
//===----------------------------------------------------------------------===//

static ParseResult parseTypeVariables(OpAsmParser &parser, NamedAttrList &variables) {
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::OptionalLessGreater, [&]() -> ParseResult {
        StringRef name;
        SmallVector<StringRef> allowed;
        auto parseElement = [&] { return parser.parseKeyword(&allowed.emplace_back()); };
        if (parser.parseKeyword(&name) ||
            (succeeded(parser.parseOptionalColon()) &&
             parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseElement)))
          return failure();
        if (variables.set(name, parser.getBuilder().getStrArrayAttr(allowed)))
          return parser.emitError(parser.getNameLoc()) << name << " is declared twice";
        return success();
      });
}

static ParseResult parseGenericType(OpAsmParser &parser, Type &type, StringRef &variable) {
  if (parseShortType(parser, type))
    return failure();
  return failure(succeeded(parser.parseOptionalLess()) &&
                 (parser.parseKeyword(&variable) || parser.parseGreater()));
}

static ParseResult parseParameter(OpAsmParser &parser, OpAsmParser::Argument &argument,
                                  Attribute &entry) {
  Builder &builder = parser.getBuilder();
  StringRef variable;
  if (parser.parseArgument(argument) || parser.parseColon() ||
      parseGenericType(parser, argument.type, variable))
    return failure();
  NamedAttrList fields;
  fields.set(kName, builder.getStringAttr(argument.ssaName.name.drop_front()));
  if (!variable.empty())
    fields.set(kVariable, builder.getStringAttr(variable));
  if (succeeded(parser.parseOptionalEqual())) {
    Attribute fallback = builder.getUnitAttr();
    if (isa<AnyTensorType>(argument.type) ? parser.parseKeyword("none")
                                          : parser.parseAttribute(fallback))
      return failure();
    fields.set(kDefault, fallback);
  }
  entry = fields.getDictionary(parser.getContext());
  return success();
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &state) {
  StringAttr name;
  NamedAttrList variables;
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<Attribute> parameters;
  SmallVector<Type> results;
  SmallVector<StringRef> resultVariables;
  auto parseInput = [&] {
    return parseParameter(parser, arguments.emplace_back(), parameters.emplace_back());
  };
  auto parseResult = [&] {
    return parseGenericType(parser, results.emplace_back(), resultVariables.emplace_back());
  };
  if (parser.parseSymbolName(name) || parseTypeVariables(parser, variables) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseInput) ||
      parser.parseArrow() || parser.parseCommaSeparatedList(parseResult) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      failed(verifyInherentAttrs(state.name, state.attributes,
                                 [&] { return parser.emitError(parser.getNameLoc()); })))
    return failure();
  Builder &builder = parser.getBuilder();
  auto inputs = llvm::map_to_vector(arguments, [](const auto &argument) { return argument.type; });
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.sym_name = name;
  properties.function_type = TypeAttr::get(builder.getFunctionType(inputs, results));
  properties.type_variables = variables.getDictionary(parser.getContext());
  properties.parameters = builder.getArrayAttr(parameters);
  properties.result_variables = builder.getStrArrayAttr(resultVariables);
  return parser.parseRegion(*state.addRegion(), arguments);
}

static void printGenericType(OpAsmPrinter &printer, Type type, StringRef variable) {
  printShortType(printer, nullptr, type);
  if (!variable.empty())
    printer << '<' << variable << '>';
}

void FuncOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printSymbolName(getSymName());
  if (!getTypeVariables().empty()) {
    printer << '<';
    llvm::interleaveComma(getTypeVariables(), printer, [&](NamedAttribute variable) {
      printer << variable.getName().getValue();
      if (auto allowed = cast<ArrayAttr>(variable.getValue()); !allowed.empty()) {
        printer << ": [";
        llvm::interleaveComma(allowed.getAsValueRange<StringAttr>(), printer);
        printer << ']';
      }
    });
    printer << '>';
  }
  printer << '(';
  llvm::interleaveComma(getBody().getArguments(), printer, [&](BlockArgument argument) {
    Parameter parameter = getParameter(argument.getArgNumber());
    printer << argument << ": ";
    printGenericType(printer, parameter.type, parameter.variable);
    if (isa_and_present<UnitAttr>(parameter.fallback))
      printer << " = none";
    else if (parameter.fallback)
      printer << " = " << parameter.fallback;
  });
  printer << ") -> ";
  llvm::interleaveComma(
      llvm::zip(getFunctionType().getResults(), getResultVariables().getAsValueRange<StringAttr>()),
      printer,
      [&](auto result) { printGenericType(printer, std::get<0>(result), std::get<1>(result)); });
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getAttrs(),
      {"sym_name", "function_type", "type_variables", "parameters", "result_variables"});
  printer << ' ';
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

/// Parameters come in this order.
enum class Kind : uint8_t { Tensor, List, Attribute, Invalid };

static Kind kindOf(Type type) {
  if (isa<AnyTensorType, TensorListType>(type))
    return isa<AnyTensorType>(type) ? Kind::Tensor : Kind::List;
  bool isScalar =
      type.isSignlessInteger(1) || type.isSignlessInteger(64) || type.isF32() || type.isF64();
  return isScalar || isa<AnyAttrType>(type) ? Kind::Attribute : Kind::Invalid;
}

static LogicalResult verifyType(FuncOp function, Type type, StringRef variable) {
  if (kindOf(type) == Kind::Invalid)
    return function.emitOpError() << "cannot pass a " << type
                                  << "; use tensor, list, attr, i1, i64, f32 or f64";
  if (!variable.empty() && kindOf(type) == Kind::Attribute)
    return function.emitOpError() << "gives an attribute the type variable " << variable;
  if (!variable.empty() && !function.getTypeVariables().contains(variable))
    return function.emitOpError() << "uses the undefined type variable " << variable
                                  << "; declare it, as in @" << function.getSymName() << '<'
                                  << variable << '>';
  return success();
}

static LogicalResult verifyParameters(FuncOp function) {
  llvm::StringSet<> names;
  Kind last = Kind::Tensor;
  bool hasOptional = false;
  for (size_t position = 0; position < function.getParameters().size(); ++position) {
    Parameter parameter = function.getParameter(position);
    if (failed(verifyType(function, parameter.type, parameter.variable)))
      return failure();
    auto fault = [&] { return function.emitOpError() << "has %" << parameter.name; };
    Kind kind = kindOf(parameter.type);
    if (parameter.name.empty() || !names.insert(parameter.name).second)
      return fault() << ", but each parameter needs a name of its own";
    if (kind == Kind::Attribute && llvm::isDigit(parameter.name.front()))
      return fault() << ", but an attribute goes by its name; give it one";
    if (kind < last || (kind == Kind::List && last == Kind::List))
      return fault() << " out of order; tensors come first, then at most one list, then attributes";
    if (kind != Kind::Attribute && hasOptional && !parameter.fallback)
      return fault() << " after an optional tensor; put those last";
    if (kind != Kind::Tensor && parameter.fallback &&
        (kind == Kind::List || !asValueOf(parameter.type, parameter.fallback)))
      return fault() << " with a default that is no " << parameter.type;
    hasOptional |= kind == Kind::Tensor && parameter.fallback;
    last = kind;
  }
  return success();
}

static LogicalResult verifyTypeVariables(FuncOp function) {
  for (NamedAttribute variable : function.getTypeVariables()) {
    auto allowed = dyn_cast<ArrayAttr>(variable.getValue());
    if (!allowed || !llvm::all_of(allowed, llvm::IsaPred<StringAttr>))
      return function.emitOpError("needs a list of names for each type variable");
    for (StringRef name : allowed.getAsValueRange<StringAttr>())
      if (!tfl::elementNamed(name))
        return function.emitOpError() << "names the unknown type " << quote(name) << "; "
                                      << suggest(name, tfl::elementNames());
  }
  return success();
}

/// Checks that each attribute parameter's name is among `known`.
static LogicalResult verifyAttributeNames(FuncOp function, ArrayRef<StringRef> known,
                                          StringRef owner) {
  for (size_t position = 0; position < function.getParameters().size(); ++position)
    if (Parameter parameter = function.getParameter(position);
        kindOf(parameter.type) == Kind::Attribute && !llvm::is_contained(known, parameter.name))
      return function.emitOpError() << "has %" << parameter.name << ", which is not among " << owner
                                    << (known.empty() ? "" : "; " + suggest(parameter.name, known));
  return success();
}

static LogicalResult verifyLayout(FuncOp function) {
  if (!function.getCustom())
    return function.emitOpError("has a layout, which is for a custom op");
  SmallVector<StringRef> names;
  for (auto field : function.getLayoutAttr().getAsRange<DictionaryAttr>()) {
    auto stated = field.size() == 1 ? dyn_cast<TypeAttr>(field.begin()->getValue()) : nullptr;
    Type type = stated ? stated.getValue() : nullptr;
    if (!type || !(type.isF32() || type.isF64() ||
                   (isa<IntegerType>(type) &&
                    llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth()))))
      return function.emitOpError(
          "needs one number in each field of its layout, as {stride = i32}");
    names.push_back(field.begin()->getName());
  }
  return verifyAttributeNames(function, names, "the fields of its layout");
}

static LogicalResult verifyWhatItStandsFor(FuncOp function) {
  int count =
      llvm::count(std::array{function.getBuiltin().has_value(), function.getCustom().has_value(),
                             function.getComposite().has_value()},
                  true);
  if (count > 1 || (count == 0 && (function.getWhen() || function.getChangesResults())))
    return function.emitOpError("must stand for one of builtin, custom and composite");
  if (count == 1 && llvm::any_of(function.getFunctionType().getResults(),
                                 [](Type type) { return kindOf(type) > Kind::List; }))
    return function.emitOpError("stands for an op, and so returns only tensors and lists");
  if (function.getWhen())
    if (llvm::Error error = tfl::Expression::parse(*function.getWhen()).takeError())
      return function.emitOpError() << "has a faulty 'when': " << llvm::toString(std::move(error));
  if (function.getLayout())
    return verifyLayout(function);
  if (!function.getBuiltin())
    return success();
  StringRef builtin = *function.getBuiltin();
  std::optional<RegisteredOperationName> name = tfl::opOfBuiltin(builtin, *function.getContext());
  if (!name)
    return function.emitOpError() << "stands for the unknown builtin " << quote(builtin) << "; "
                                  << suggest(builtin, tfl::builtinNames(*function.getContext()));
  if (!name->hasInterface<ConditionallySpeculatable>())
    return function.emitOpError() << "cannot stand for every " << builtin
                                  << ", which has state or a body";
  return verifyAttributeNames(function, llvm::to_vector_of<StringRef>(name->getAttributeNames()),
                              ("the options of " + builtin).str());
}

LogicalResult FuncOp::verify() {
  FunctionType type = getFunctionType();
  if (getBody().getArgumentTypes() != type.getInputs() ||
      getParameters().size() != type.getNumInputs() ||
      getResultVariables().size() != type.getNumResults())
    return emitOpError("has a type that does not fit its parameters and results");
  if (getBody().front().empty() || !isa<ReturnOp>(getBody().front().back()))
    return emitOpError("must end in decomp.return");
  for (NamedAttribute stray : (*this)->getDiscardableAttrs())
    return emitOpError() << "has the unknown attribute " << quote(stray.getName()) << "; "
                         << suggest(stray.getName(), {"builtin", "custom", "composite", "when",
                                                      "layout", "changes_results"});
  for (auto [result, variable] :
       llvm::zip_equal(type.getResults(), getResultVariables().getAsValueRange<StringAttr>()))
    if (failed(verifyType(*this, result, variable)))
      return failure();
  return success(succeeded(verifyTypeVariables(*this)) && succeeded(verifyParameters(*this)) &&
                 succeeded(verifyWhatItStandsFor(*this)));
}

} // namespace tac::decomp
