// What calibration has measured, and how it is kept in the IR.
#pragma once

#include "quantization/ChannelStatistics.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

/// Returns the tensor's calibrated range, or else the `min` and `max` stored in the model.
std::optional<quantization::Range> recordedRange(mlir::Value tensor);

/// The noise that rounding one tensor adds to the model's outputs, as a share of their energy.
struct MeasuredRounding {
  static std::optional<MeasuredRounding> of(mlir::Value tensor);
  mlir::DictionaryAttr toAttribute(mlir::MLIRContext *context) const;

  /// The range over which it was rounded.
  quantization::Range range;
  double int8 = 0;
  /// Negative if it was not measured. It then follows from `int8`.
  double int16 = -1;
  double meanSquare = 0;
  /// A narrower range that is better in 8 bits, and the noise with that.
  std::optional<quantization::Range> clipped;
  double clippedInt8 = 0;
};

/// Narrows a tensor's recorded range, if clipping it lowered the noise in 8 bits.
quantization::Range clippedRange(mlir::Value tensor, quantization::Range recorded);
/// Widens a tensor's recorded range, as far as that adds no noise to speak of in 16 bits. Values
/// beyond those of the calibration samples then do not saturate.
quantization::Range paddedRange(mlir::Value tensor, quantization::Range recorded);

/// The value of `tfl::kLayerStatistics`.
struct LayerRecord {
  static LayerRecord of(mlir::Operation *op);
  void attachTo(mlir::Operation *op) const;

  /// Returns the statistics of the layer's input as it is now.
  std::optional<quantization::ChannelStatistics> statistics() const;
  /// Records that the input has become `input * factors + offsets`. Either may be empty.
  void transform(llvm::ArrayRef<float> factors, llvm::ArrayRef<float> offsets);

  /// The noise at the model's outputs for each unit of relative error in the layer's result, if
  /// that error comes from its input, or from its weights.
  mlir::FloatAttr inputGain, weightGain;
  /// For an elementwise op instead: the noise of rounding its constant to 8 bits.
  mlir::FloatAttr constantNoise;
  /// For a recurrent op instead: by the name of a scheme, the noise if the op alone has it.
  mlir::DictionaryAttr schemeNoise;
  /// For a write to a variable instead: the root mean square change of the elements that it
  /// changes.
  mlir::FloatAttr change;
  /// The layer's part of the statistics file, and its numbers of channels, sample rows and rows.
  mlir::ElementsAttr data;
  mlir::DenseI64ArrayAttr sizes;
  /// The input is now the calibrated one times these factors, plus these offsets.
  mlir::DenseF32ArrayAttr inputFactors, inputOffsets;

  template <typename Visit>
  void forEachField(Visit visit) {
    visit("input_gain", inputGain);
    visit("weight_gain", weightGain);
    visit("constant_noise", constantNoise);
    visit("scheme_noise", schemeNoise);
    visit("change", change);
    visit("data", data);
    visit("sizes", sizes);
    visit("input_factors", inputFactors);
    visit("input_offsets", inputOffsets);
  }
};

/// Removes both kinds of measurement, which no written model holds.
void dropMeasurements(mlir::ModuleOp module);

} // namespace tac::quantize
