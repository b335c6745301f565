#include "dialect/compat/TensorFlow.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialect/compat/QuantForkDialect.cpp.inc"
#include "dialect/compat/StableHLODialect.cpp.inc"
#include "dialect/compat/TensorFlowDialect.cpp.inc"
#include "dialect/compat/TensorFlowTypesDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialect/compat/Attributes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/compat/Types.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/compat/TensorFlow.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/compat/QuantFork.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/compat/StableHLO.cpp.inc"

namespace tac::tf {

void TFDialect::initialize() { addOperations<IfOp>(); }

void QuantForkDialect::initialize() { addOperations<StatsOp>(); }

void StableHLODialect::initialize() { addOperations<HloConstantOp>(); }

/// Parses `{attributes} value`, or the generic form if the result's type differs from the value's.
mlir::ParseResult HloConstantOp::parse(mlir::OpAsmParser &parser, mlir::OperationState &state) {
  if (succeeded(parser.parseOptionalLParen())) {
    mlir::FunctionType type;
    if (parser.parseRParen() ||
        (succeeded(parser.parseOptionalLess()) &&
         (parser.parseOptionalAttrDict(state.attributes) || parser.parseGreater())) ||
        parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type))
      return mlir::failure();
    state.addTypes(type.getResults());
    return mlir::success();
  }
  mlir::ElementsAttr value;
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseAttribute(value, "value", state.attributes))
    return mlir::failure();
  state.addTypes(value.getType());
  return mlir::success();
}

mlir::LogicalResult HloConstantOp::verify() { return tfl::verifyValue(*this, getValue()); }

void HloConstantOp::print(mlir::OpAsmPrinter &printer) {
  if (getValue().getType() != getType())
    return printer.printGenericOp(*this, /*printOpName=*/false);
  printer.printOptionalAttrDict((*this)->getAttrs(), {"value"});
  printer << ' ' << getValue();
}

mlir::Attribute ShapeAttr::parse(mlir::AsmParser &parser, mlir::Type) {
  if (parser.parseLess())
    return {};
  llvm::SmallVector<int64_t> sizes;
  bool isRanked = failed(parser.parseOptionalStar());
  if (failed(parser.parseOptionalGreater()) &&
      (parser.parseDimensionList(sizes, /*allowDynamic=*/true, /*withTrailingX=*/false) ||
       parser.parseGreater()))
    return {};
  return get(parser.getContext(), sizes, isRanked);
}

void ShapeAttr::print(mlir::AsmPrinter &printer) const {
  printer << (getIsRanked() ? "<" : "<*");
  printer.printDimensionList(getSizes());
  printer << '>';
}

void TFTypeDialect::initialize() {
  addAttributes<ShapeAttr>();
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialect/compat/Types.cpp.inc"
      >();
}

} // namespace tac::tf
