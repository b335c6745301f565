// The tfl dialect with its attributes and types. Ops are declared per family, under ops/.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

#include "dialect/Dialect.h.inc"
#include "dialect/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialect/Attributes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/Types.h.inc"

namespace tac::tfl {

/// Adds tfl and every dialect that its modules may hold.
void registerDialects(mlir::DialectRegistry &registry);

} // namespace tac::tfl
