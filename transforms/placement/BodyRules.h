// How the legality of an op relates to that of the ops in its bodies.
#pragma once

#include "transforms/placement/Legalizer.h"

namespace tac {

/// Whether the function is, or is nested in, the body of a composite that the device runs as one
/// kernel. The device's rules then do not apply to the function's ops.
bool isInsideKernel(mlir::func::FuncOp function, int device, const tfl::Subgraphs &subgraphs,
                    const System &system);

/// Returns the bodies, including nested ones, that would run op by op on the device if `op` did.
llvm::SmallVector<mlir::func::FuncOp, 0> bodiesRunOn(int device, tfl::Operator op,
                                                     const tfl::Subgraphs &subgraphs,
                                                     const PlacementSettings &settings);

/// Whether the device accepts every op in these bodies, as they are written.
bool acceptsAll(int device, llvm::ArrayRef<mlir::func::FuncOp> bodies, const Legalizer &legalizer);

} // namespace tac
