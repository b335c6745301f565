// Checks on the ops that a rewrite builds. Plugins and files need not know about resizing or f16.
#pragma once

#include "dialect/Resizing.h"

namespace tac {

/// Runs `test` while the tensors of `ops` have other sizes. Each size that can change is made
/// small, slightly larger and much larger in turn, together with those that follow it.
bool holdsAtOtherSizes(llvm::ArrayRef<tfl::Operator> ops, const tfl::Resizing &resizing,
                       llvm::function_ref<bool()> test);

/// Whether the blocks have the same ops, options, constants and connections.
bool areSameButForShapes(mlir::Block &a, mlir::Block &b);

/// False if the analysis shows that a size can change in only one of the two tensors.
bool changesAlike(mlir::Value oldResult, mlir::Value replacement, const tfl::Resizing &resizing);

/// Whether a constant shape ties the new op to one size of an input that the old op lets change.
bool fixesSizes(tfl::Operator added, tfl::Operator old, const tfl::Resizing &resizing);

/// Why a kernel would fail on the new op, though it runs the old one. Empty if none would.
std::string newKernelFault(tfl::Operator added, tfl::Operator old);

/// False for floats that f16 turns into infinities, or that are all too small for its precision.
bool fitsHalf(mlir::ElementsAttr values);

} // namespace tac
