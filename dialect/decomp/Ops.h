#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace tac::decomp {

struct Parameter {
  llvm::StringRef name;
  mlir::Type type;
  /// The type variable of a tensor or a list. It may be empty.
  llvm::StringRef variable;
  /// The default value, or null if there is none. For an optional tensor it is a UnitAttr.
  mlir::Attribute fallback;
};

/// What `decomp.op` takes besides the builtin's own options.
inline constexpr llvm::StringLiteral kResultType = "result_type", kResultShape = "result_shape";

/// Converts the attribute to a value of `type`. Returns null if it is of an incompatible kind.
mlir::Attribute asValueOf(mlir::Type type, mlir::Attribute attribute);

} // namespace tac::decomp

#include "dialect/decomp/Dialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/decomp/Types.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialect/decomp/Attributes.h.inc"
#define GET_OP_CLASSES
#include "dialect/decomp/Ops.h.inc"
