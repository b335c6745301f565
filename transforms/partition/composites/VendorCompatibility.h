// Workarounds for LiteRT's vendor compilation flow, which inlines each `odml.cpu_call`, removes ops
// that then appear dead, and renumbers the ops and subgraphs.
#pragma once

#include "transforms/partition/composites/CompositeBuilder.h"

namespace tac {

/// Reports that the op cannot go into a call. `reason` completes "cannot be wrapped, as ...".
mlir::LogicalResult refuseToWrap(mlir::Operation *op, const llvm::Twine &reason);

/// Removes the control edges and the offline memory plan, which refer to ops and tensors by index.
void dropPositionalMetadata(mlir::ModuleOp module);

/// Inlines the `odml.npu_call` and `odml.cpu_call` ops of the input model; their ops keep their
/// devices. Such calls cannot be nested, and would override the plan.
mlir::LogicalResult inlineVendorCalls(mlir::ModuleOp module, llvm::StringRef host);

/// Adds a trivial op to each empty function. LiteRT crashes when it writes an empty subgraph
/// together with a compiled program.
void fillEmptyFunctions(const tfl::Subgraphs &subgraphs, llvm::StringRef host);

/// Moves the op into an ordinary composite at the start of its function. LiteRT treats an op with
/// no operands or results as dead, but keeps an ordinary composite inside a `cpu_call`.
mlir::LogicalResult protectCallOnce(tfl::CallOnceOp op, mlir::SymbolTable &symbols);

/// Passes the call's unused results to a composite that ignores them. Otherwise LiteRT frees them
/// when it inlines the body, and crashes.
void keepUnusedResults(BuiltComposite call, mlir::SymbolTable &symbols);

} // namespace tac
