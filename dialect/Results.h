// Works out an op's result types from its operands and options, by the rules in Results.td.
#pragma once

#include "dialect/Interfaces.h"

namespace tac::tfl {

struct InferredShape {
  /// With `kDynamic` for each dynamic dimension.
  llvm::SmallVector<int64_t, 6> stated;
  llvm::SmallVector<int64_t, 6> stored;
};

/// One for each result. None if the op has no rule, or its operands do not fit together.
std::optional<llvm::SmallVector<InferredShape, 1>> inferShapes(Operator op);
/// Whether all that the op's rule reads is known, so that it fails only if the op cannot run.
bool isShapeRuleDecidable(Operator op);
/// Null if it does not follow from the op.
mlir::Type inferElement(Operator op);

/// Whether the results' stored shapes follow from the operands'. A file may store a placeholder for
/// each dynamic dimension, and those need not fit together. True for an op that has no rule.
bool storedShapesAgree(Operator op);

} // namespace tac::tfl
