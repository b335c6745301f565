// Custom directives for the ops' assembly formats. Each elides the type that is usual in its place.
#pragma once

#include "dialect/decomp/Ops.h"

namespace tac::decomp {

using Operand = mlir::OpAsmParser::UnresolvedOperand;

/// `tensor`, `list`, `attr`, or any type in full. `parseOptional...` takes only those words.
mlir::Type parseOptionalShortType(mlir::OpAsmParser &parser);
mlir::ParseResult parseShortType(mlir::OpAsmParser &parser, mlir::Type &type);
void printShortType(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::Type type);

mlir::ParseResult parseValues(mlir::OpAsmParser &parser, llvm::SmallVectorImpl<Operand> &values,
                              llvm::SmallVectorImpl<mlir::Type> &types);
void printValues(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::ValueRange values,
                 mlir::TypeRange);

mlir::ParseResult parseKnown(mlir::OpAsmParser &parser, Operand &value, mlir::Type &type);
void printKnown(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::Value value, mlir::Type);

mlir::ParseResult parseGiven(mlir::OpAsmParser &parser, std::optional<Operand> &value,
                             mlir::Type &type, mlir::Attribute &literal);
void printGiven(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::Value value, mlir::Type,
                mlir::Attribute literal);

mlir::ParseResult parseOptions(mlir::OpAsmParser &parser, llvm::SmallVectorImpl<Operand> &values,
                               llvm::SmallVectorImpl<mlir::Type> &types, mlir::ArrayAttr &names,
                               mlir::DictionaryAttr &literals);
void printOptions(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::ValueRange values,
                  mlir::TypeRange, mlir::ArrayAttr names, mlir::DictionaryAttr literals);

mlir::ParseResult parseResults(mlir::OpAsmParser &parser, llvm::SmallVectorImpl<mlir::Type> &types);
void printResults(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::TypeRange types);

} // namespace tac::decomp
