// Legality checks for moving ops into a composite.
#pragma once

#include "transforms/placement/Legalizer.h"

namespace tac {

/// Returns why the runtime could compute a different result with this op inside a composite, or an
/// empty string if the op is legal there. The reason completes the message "it holds ...".
llvm::StringRef whyIllegalInComposite(tfl::Operator op, const Legalizer &legalizer,
                                      const tfl::Subgraphs &subgraphs);

/// Whether the op uses a blockwise-quantized constant. Such a constant loses its scales when LiteRT
/// inlines a body, and kernels reject it as an input of the composite.
bool readsBlockwiseConstant(mlir::Operation *op);

/// Whether the op is stateful or is control flow. Delegates preserve the order of such ops.
bool isOrderedByState(mlir::Operation *op);

/// Whether a kernel reads the function's ops instead of running them, as that of
/// `stablehlo_reduce_window` does. It would not recognize a composite.
bool isInspectedByKernel(mlir::func::FuncOp function, const tfl::Subgraphs &subgraphs);

} // namespace tac
