#pragma once

#include "mlir/IR/Builders.h"

namespace tac {

/// The custom op that compares a quantized tensor with a float one, and gives their difference.
/// With `failsOutside`, a run fails at a difference
/// of more than `tolerance` steps.
mlir::Operation *createNumericVerify(mlir::OpBuilder &builder, mlir::Location location,
                                     mlir::Type type, mlir::ValueRange quantizedAndFloat,
                                     float tolerance, bool failsOutside);

} // namespace tac
