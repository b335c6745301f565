#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tac {

/// Makes a function of each region of a `tfl.while` or `tfl.if`, since a file has subgraphs and no
/// regions. Constants that a region uses from outside are copied, and other values are passed in.
void turnRegionsIntoFunctions(mlir::ModuleOp module);

} // namespace tac
