// What can go wrong when some of a function's ops are in composites and others are not.
#pragma once

#include "transforms/placement/Legalizer.h"

namespace tac {

/// Why the runtime could compute something else with this op inside a composite; empty if it
/// cannot. It completes "it holds ...".
llvm::StringRef whyIllegalInComposite(tfl::Operator op, const Legalizer &legalizer,
                                      const tfl::Subgraphs &subgraphs);

/// Such a constant loses its scales when LiteRT inlines a body, and the kernels refuse it as an
/// input.
bool readsBlockwiseConstant(mlir::Operation *op);

/// Whether the op has state or is control flow, so that delegates keep it in its order.
bool isOrderedByState(mlir::Operation *op);

/// Whether a kernel reads the function's ops instead of running them, as that of
/// `stablehlo_reduce_window` does. It would not recognize a composite.
bool isInspectedByKernel(mlir::func::FuncOp function, const tfl::Subgraphs &subgraphs);

} // namespace tac
