// The hashes that identify the weights for which a calibration file was recorded.
// python/tac_opt/calibration/constants_hash.py computes the same hashes, and
// docs/reference/calibration.md defines them.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tac::quantize {

using ConstantsHashes = llvm::DenseMap<mlir::Operation *, uint64_t>;

/// For each operator, the hash of the constants that it reads. For each function, the hash of those
/// that it returns. A buffer is read once, however many tensors share it.
ConstantsHashes hashConstants(llvm::ArrayRef<mlir::func::FuncOp> functions);

/// The CRC-32 of the first 256 bytes of each constant operand, which files of release 0.1 hold.
uint32_t checksumOfPrefixes(mlir::Operation *op);

} // namespace tac::quantize
