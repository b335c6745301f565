// How a device's verdict on an op and on the ops in its bodies bear on each other.
#pragma once

#include "transforms/placement/Legalizer.h"

namespace tac {

/// Whether the function is the body of a composite for which the device has a kernel, and runs
/// whole where that composite does. The device's rules then do not apply to its ops.
bool isInsideKernel(mlir::func::FuncOp function, int device, const tfl::Subgraphs &subgraphs,
                    const System &system);

/// The bodies that would run op by op on the device if the op did, with their own bodies in turn.
llvm::SmallVector<mlir::func::FuncOp, 0> bodiesRunOn(int device, tfl::Operator op,
                                                     const tfl::Subgraphs &subgraphs,
                                                     const PlacementSettings &settings);

/// Whether the device accepts every op in these bodies, as they are written.
bool acceptsAll(int device, llvm::ArrayRef<mlir::func::FuncOp> bodies, const Legalizer &legalizer);

} // namespace tac
