#pragma once

#include "dialect/Bodies.h"
#include "transforms/simplify/shapes/TensorInfo.h"

namespace tac::shapes {

/// Gives the inputs these shapes, and updates the type and stored shape of each tensor that depends
/// on them. Reports an error, and changes nothing, if the model cannot run at these shapes.
mlir::LogicalResult propagateShapes(mlir::ModuleOp module, const tfl::Subgraphs &subgraphs,
                                    const llvm::DenseMap<mlir::Value, Shape> &inputs);

} // namespace tac::shapes
