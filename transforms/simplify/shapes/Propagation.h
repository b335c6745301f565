#pragma once

#include "dialect/Bodies.h"
#include "transforms/simplify/shapes/TensorInfo.h"

namespace tac::shapes {

/// Gives the inputs these shapes, and updates the type and stored shape of each tensor that depends
/// on them. Reports an error, and changes nothing, if the model cannot run at these shapes.
/// With `refinesAll`, every other tensor also takes its inferred shape, if that is static.
mlir::LogicalResult propagateShapes(mlir::ModuleOp module, const tfl::Subgraphs &subgraphs,
                                    const llvm::DenseMap<mlir::Value, Shape> &inputs,
                                    bool refinesAll = false);

} // namespace tac::shapes
