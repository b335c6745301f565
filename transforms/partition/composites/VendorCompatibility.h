// Changes that let a model survive LiteRT's vendor flow, which inlines each `odml.cpu_call`,
// removes what then looks dead, and renumbers the ops and subgraphs.
#pragma once

#include "transforms/partition/composites/CompositeBuilder.h"

namespace tac {

/// The error for an op that no call can hold. `reason` completes "cannot be wrapped, as ...".
mlir::LogicalResult refuseToWrap(mlir::Operation *op, const llvm::Twine &reason);

/// Removes the control edges and the offline memory plan, which refer to positions.
void dropPositionalMetadata(mlir::ModuleOp module);

/// Replaces the source's own `odml.npu_call` and `odml.cpu_call` ops by their bodies, whose ops
/// keep their devices. Such calls may not nest, and would overrule the plan.
mlir::LogicalResult inlineVendorCalls(mlir::ModuleOp module, llvm::StringRef host);

/// Gives each function with no op one that costs nothing. LiteRT crashes as it writes an empty
/// subgraph beside a compiled program.
void fillEmptyFunctions(const tfl::Subgraphs &subgraphs, llvm::StringRef host);

/// Moves the op into an ordinary composite at the start of its function. LiteRT takes an op with no
/// operands and no results for dead, and leaves an ordinary composite in a `cpu_call` alone.
mlir::LogicalResult protectCallOnce(tfl::CallOnceOp op, mlir::SymbolTable &symbols);

/// Passes the results that nothing reads to a composite that ignores them. Otherwise LiteRT frees
/// them as it inlines the body, and crashes.
void keepUnusedResults(BuiltComposite call, mlir::SymbolTable &symbols);

} // namespace tac
