#include "dialect/decomp/Syntax.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac::decomp {

Type parseOptionalShortType(OpAsmParser &parser) {
  MLIRContext *context = parser.getContext();
  if (succeeded(parser.parseOptionalKeyword("tensor")))
    return AnyTensorType::get(context);
  if (succeeded(parser.parseOptionalKeyword("list")))
    return TensorListType::get(context);
  return succeeded(parser.parseOptionalKeyword("attr")) ? AnyAttrType::get(context) : Type();
}

ParseResult parseShortType(OpAsmParser &parser, Type &type) {
  type = parseOptionalShortType(parser);
  return type ? success() : parser.parseType(type);
}

void printShortType(OpAsmPrinter &printer, Operation *, Type type) {
  TypeSwitch<Type>(type)
      .Case<AnyTensorType, TensorListType, AnyAttrType>(
          [&](auto own) { printer << own.getMnemonic(); })
      .Default([&](Type) { printer << type; });
}

template <typename Usual>
static ParseResult parseAnnotation(OpAsmParser &parser, Type &type) {
  type = Usual::get(parser.getContext());
  return failed(parser.parseOptionalColon()) ? success() : parseShortType(parser, type);
}

template <typename Usual>
static void printAnnotated(OpAsmPrinter &printer, Value value) {
  printer << value;
  if (!isa<Usual>(value.getType())) {
    printer << " : ";
    printShortType(printer, nullptr, value.getType());
  }
}

ParseResult parseValues(OpAsmParser &parser, SmallVectorImpl<Operand> &values,
                        SmallVectorImpl<Type> &types) {
  Operand value;
  OptionalParseResult next = parser.parseOptionalOperand(value);
  if (!next.has_value())
    return success();
  while (succeeded(*next) &&
         succeeded(parseAnnotation<AnyTensorType>(parser, types.emplace_back()))) {
    values.push_back(value);
    if (failed(parser.parseOptionalComma()))
      return success();
    next = parser.parseOperand(value);
  }
  return failure();
}

void printValues(OpAsmPrinter &printer, Operation *, ValueRange values, TypeRange) {
  llvm::interleaveComma(values, printer,
                        [&](Value value) { printAnnotated<AnyTensorType>(printer, value); });
}

ParseResult parseKnown(OpAsmParser &parser, Operand &value, Type &type) {
  return failure(parser.parseOperand(value) || parseAnnotation<AnyAttrType>(parser, type));
}

void printKnown(OpAsmPrinter &printer, Operation *, Value value, Type) {
  printAnnotated<AnyAttrType>(printer, value);
}

ParseResult parseGiven(OpAsmParser &parser, std::optional<Operand> &value, Type &type,
                       Attribute &literal) {
  Operand operand;
  OptionalParseResult parsed = parser.parseOptionalOperand(operand);
  if (!parsed.has_value())
    return parser.parseAttribute(literal);
  value = operand;
  return failure(*parsed || parseAnnotation<AnyAttrType>(parser, type));
}

void printGiven(OpAsmPrinter &printer, Operation *, Value value, Type, Attribute literal) {
  if (value)
    printAnnotated<AnyAttrType>(printer, value);
  else
    printer << literal;
}

ParseResult parseOptions(OpAsmParser &parser, SmallVectorImpl<Operand> &values,
                         SmallVectorImpl<Type> &types, ArrayAttr &names, DictionaryAttr &literals) {
  SmallVector<StringRef> keys;
  NamedAttrList fixed;
  auto parseOption = [&]() -> ParseResult {
    StringRef key;
    std::optional<Operand> value;
    Type type;
    Attribute literal;
    SMLoc place = parser.getCurrentLocation();
    if (parser.parseKeyword(&key) || parser.parseEqual() ||
        parseGiven(parser, value, type, literal))
      return failure();
    if (fixed.get(key) || llvm::is_contained(keys, key))
      return parser.emitError(place) << "the option '" << key << "' is given twice";
    if (!value) {
      fixed.set(key, literal);
      return success();
    }
    keys.push_back(key);
    values.push_back(*value);
    types.push_back(type);
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalBraces, parseOption))
    return failure();
  names = parser.getBuilder().getStrArrayAttr(keys);
  literals = fixed.getDictionary(parser.getContext());
  return success();
}

void printOptions(OpAsmPrinter &printer, Operation *, ValueRange values, TypeRange, ArrayAttr names,
                  DictionaryAttr literals) {
  if (values.empty() && literals.empty())
    return;
  llvm::ListSeparator comma;
  printer << '{';
  for (auto [name, value] : llvm::zip(names.getAsValueRange<StringAttr>(), values)) {
    printer << StringRef(comma) << name << " = ";
    printAnnotated<AnyAttrType>(printer, value);
  }
  for (NamedAttribute option : literals)
    printer << StringRef(comma) << option.getName().getValue() << " = " << option.getValue();
  printer << '}';
}

ParseResult parseResults(OpAsmParser &parser, SmallVectorImpl<Type> &types) {
  if (failed(parser.parseOptionalArrow())) {
    types.push_back(AnyTensorType::get(parser.getContext()));
    return success();
  }
  return parser.parseCommaSeparatedList(
      [&] { return parseShortType(parser, types.emplace_back()); });
}

void printResults(OpAsmPrinter &printer, Operation *, TypeRange types) {
  if (types.size() == 1 && isa<AnyTensorType>(types.front()))
    return;
  printer << "-> ";
  llvm::interleaveComma(types, printer, [&](Type type) { printShortType(printer, nullptr, type); });
}

} // namespace tac::decomp
