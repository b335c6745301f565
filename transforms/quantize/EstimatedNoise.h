// Guesses how much rounding disturbs the outputs, for a model whose noise was not measured.
#pragma once

#include "transforms/quantize/Amplification.h"

namespace tac::quantize {

/// Whether the model has attention or layer normalization. Such models have outliers in their data.
bool isTransformer(mlir::ModuleOp module);

class EstimatedNoise {
public:
  /// Given the weights, it also allows for errors that they amplify.
  EstimatedNoise(mlir::ModuleOp module, quantization::WeightStore *weights);

  /// Returns the share of a relative error in the tensor that reaches the outputs.
  double gainOf(mlir::Value tensor) const;
  /// Returns the same for an error of one size in all channels, as rounding the tensor gives.
  double roundingGainOf(mlir::Value tensor) const;
  /// Returns the power against which an error in the tensor counts, or 0 if it has no range.
  double powerOf(mlir::Value tensor) const;
  /// Returns the relative error of data that a kernel quantizes to 8 bits as it runs.
  double dynamicError() const;

private:
  bool hasOutliers;
  llvm::DenseMap<mlir::Value, double> gains;
  llvm::DenseMap<mlir::Value, Amplification> amplifications;
};

} // namespace tac::quantize
