// Definitions of the dialect's attributes and types.
#include "dialect/Dialect.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tac::tfl {

static FailureOr<SmallVector<int32_t>> parseI32List(AsmParser &parser) {
  SmallVector<int32_t> values;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                     [&] { return parser.parseInteger(values.emplace_back()); }))
    return failure();
  return values;
}

static FailureOr<DenseF32ArrayAttr> parseScales(AsmParser &parser) {
  DenseF32ArrayAttr scales;
  if (parser.parseAttribute(scales))
    return failure();
  return scales;
}

} // namespace tac::tfl

#include "dialect/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialect/Attributes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/Types.cpp.inc"

namespace tac::tfl {

Attribute ConstBytesAttr::parse(AsmParser &parser, Type) {
  std::string text;
  if (parser.parseColon() || parser.parseString(&text))
    return {};
  std::string bytes;
  StringRef digits = text;
  if (!digits.consume_front("0x") || digits.size() % 2 != 0 ||
      !llvm::tryGetFromHex(digits, bytes)) {
    parser.emitError(parser.getNameLoc(), "expected \"0x\" and pairs of hexadecimal digits");
    return {};
  }
  return get(parser.getContext(), bytes);
}

void ConstBytesAttr::print(AsmPrinter &printer) const {
  printer << " : \"0x" << llvm::toHex(getValue()) << '"';
}

static bool isIndexVector(Attribute attribute) {
  if (auto list = dyn_cast<ArrayAttr>(attribute))
    return llvm::all_of(list, llvm::IsaPred<IntegerAttr>);
  auto elements = dyn_cast<ElementsAttr>(attribute);
  if (!elements)
    return false;
  Type type = elements.getElementType();
  return type.isUnsignedInteger(8) || type.isUnsignedInteger(16) || type.isSignlessInteger(32);
}

LogicalResult DimensionMetadataAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                            DimensionFormat, int32_t, Attribute segments,
                                            Attribute indices) {
  if (isIndexVector(segments) && isIndexVector(indices))
    return success();
  return emitError() << "segments and indices must be lists of integers, or elements of type ui8, "
                        "ui16 or i32";
}

void TFLDialect::addOwnAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialect/Attributes.cpp.inc"
      >();
}

void TFLDialect::addOwnTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialect/Types.cpp.inc"
      >();
}

} // namespace tac::tfl
