// Writes inferred shapes into a module.
#pragma once

#include "dialect/Bodies.h"
#include "transforms/simplify/shapes/TensorInfo.h"

namespace tac::shapes {

/// Sets the tensor's type, and the facts about it that depend on its shape.
void setShape(mlir::Value tensor, const std::optional<Shape> &shape);

/// Updates the types of functions, and of the forwarding calls in loops, to match their values.
void updateFunctionTypes(mlir::ModuleOp module, const tfl::Subgraphs &subgraphs);

} // namespace tac::shapes
