#include "dialect/compat/TensorFlow.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialect/compat/QuantForkDialect.cpp.inc"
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

namespace tac::tf {

void TFDialect::initialize() { addOperations<IfOp>(); }

void QuantForkDialect::initialize() { addOperations<StatsOp>(); }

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
