// Estimates how far a network amplifies errors, from its weights and its tensors' ranges.
#pragma once

#include "quantization/WeightStore.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// The width of the range of ordinary data, in standard deviations.
inline constexpr double kOrdinaryWidth = 9;

/// Factors by which a relative error in a tensor grows on its way to the outputs.
struct Amplification {
  /// For an error of one size in all channels, as rounding to one scale gives. The layers' weights
  /// decide it.
  double ofRounding = 0;
  /// For any error, on top of that. A softmax that is sure of no class turns a relative error in
  /// wide logits into a larger one.
  double bySoftmax = 1;
};

llvm::DenseMap<mlir::Value, Amplification> amplificationsIn(mlir::ModuleOp module,
                                                            quantization::WeightStore &store);

/// Returns the power of ordinary data with the tensor's range, or 0 if it has no range.
double ordinaryPowerOf(mlir::Value tensor);

} // namespace tac::quantize
