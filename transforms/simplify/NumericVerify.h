#pragma once

#include "mlir/IR/Builders.h"

namespace tac {

/// Creates the custom op that returns the difference between a quantized tensor and a float one.
/// With `failsOutside`, inference fails if the difference exceeds `tolerance` quantization steps.
mlir::Operation *createNumericVerify(mlir::OpBuilder &builder, mlir::Location location,
                                     mlir::Type type, mlir::ValueRange quantizedAndFloat,
                                     float tolerance, bool failsOutside);

} // namespace tac
