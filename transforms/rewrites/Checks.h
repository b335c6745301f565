// Checks on the ops that a rewrite builds, so that plugins and decomposition files need not handle
// resizing or f16 themselves.
#pragma once

#include "dialect/Resizing.h"

namespace tac {

/// Whether `test` passes while the tensors of `ops` are resized. Each resizable dimension is made
/// small, slightly larger and much larger in turn, together with the dimensions tied to it.
bool holdsAtOtherSizes(llvm::ArrayRef<tfl::Operator> ops, const tfl::Resizing &resizing,
                       llvm::function_ref<bool()> test);

/// Whether the blocks have the same ops, options, constants and connections.
bool areSameButForShapes(mlir::Block &a, mlir::Block &b);

/// Returns false if the analysis shows that a dimension is resizable in only one of the two
/// tensors.
bool changesAlike(mlir::Value oldResult, mlir::Value replacement, const tfl::Resizing &resizing);

/// Whether a constant shape in the new op fixes a dimension that is resizable in the old op.
bool fixesSizes(tfl::Operator added, tfl::Operator old, const tfl::Resizing &resizing);

/// Returns why a kernel would fail on the new op although the old op runs, or an empty string.
std::string newKernelFault(tfl::Operator added, tfl::Operator old);

/// Returns false if the values overflow f16, or are all too small for its normal range.
bool fitsHalf(mlir::ElementsAttr values);

} // namespace tac
