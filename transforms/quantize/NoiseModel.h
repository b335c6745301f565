// Predicts the noise of any mix of formats: the energy of the error in the model's worst output, as
// a share of that output's energy. Roundings are independent, so their noises add up.
#pragma once

#include "transforms/quantize/EstimatedNoise.h"
#include "transforms/quantize/Measurements.h"
#include "transforms/quantize/OpFormat.h"
#include "transforms/quantize/Variables.h"

namespace tac::quantize {

inline double decibelsOf(double noise) { return -10 * std::log10(noise); }

class NoiseModel {
public:
  NoiseModel(mlir::ModuleOp module, WeightRounder &rounder, const Variables &variables);

  /// Whether calibration has measured the noise. Otherwise it is estimated.
  bool isMeasured() const { return hasMeasurements; }

  OpNoise of(tfl::Operator op, const OpFormat &format);

  /// Returns the noise of the whole model. `formatOf` gives null for an op that stays as it is.
  double total(llvm::function_ref<const OpFormat *(mlir::Operation *)> formatOf);

  /// Returns the noise for each unit of relative error in a layer's result, if that error comes
  /// from its weights, or from its input.
  double weightGainOf(tfl::Operator op);
  double inputGainOf(tfl::Operator op);
  /// Returns the noise for each unit of variance of small errors in a tensor.
  double gainOf(mlir::Value tensor);

private:
  struct Tensor {
    std::optional<MeasuredRounding> measured;
    /// Whether the source rounds it too, so that rounding adds nothing.
    bool isRoundedAlready = false;
  };

  const Tensor &describe(mlir::Value tensor);
  const EstimatedNoise &estimates();
  double relativeGainOf(mlir::Value tensor);
  double powerOf(mlir::Value tensor);
  double ofRounding(mlir::Value tensor, mlir::Type element);
  double ofLayerInput(const Layer &layer, double variance);
  double ofReading(mlir::OpOperand &use, mlir::Type element);
  double ofTable(tfl::Operator lookup, mlir::OpOperand &table, quantization::WeightError error);
  double ofUnevenFeatures(tfl::Operator op, mlir::Value weights, quantization::WeightError error);
  double ofConstant(tfl::Operator op, const OpFormat &format, mlir::OpOperand &use);
  double ofStoredConstant(const Variable &variable, mlir::Value constant, mlir::Type element);
  double ofDynamicInput(tfl::Operator op);
  double ofTensor(mlir::Value tensor, mlir::Type written,
                  llvm::function_ref<const OpFormat *(mlir::Operation *)> formatOf);
  mlir::Type interfaceTypeOf(mlir::Value tensor) const;

  mlir::ModuleOp module;
  WeightRounder &rounder;
  const Variables &variables;
  bool hasMeasurements = false;
  std::optional<EstimatedNoise> estimated;
  llvm::DenseMap<mlir::Value, Tensor> tensors;
};

} // namespace tac::quantize
