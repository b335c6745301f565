// Rounds the weights of one module. Where calibration has recorded a layer's input, it clips and
// compensates them if that lowers the error on a sample of the weights.
#pragma once

#include "quantization/WeightSample.h"
#include "transforms/quantize/Layers.h"
#include "transforms/quantize/Options.h"

namespace tac::quantize {

/// A draft has its final types and its expected error. Values that are slow to compute are only
/// stand-ins, since most drafts are never used.
enum class Effort : uint8_t { Draft, Final };

/// An operand in a new format.
struct ConvertedOperand {
  /// Null if the operand stays as it is.
  mlir::Type element;
  /// The converted values, if the operand is a constant.
  mlir::ElementsAttr values;
  /// For weights in blocks: the scale of each block. For a table whose type has a scale of 1: the
  /// scale of each row, by which what is looked up must be multiplied.
  mlir::ElementsAttr blockScales, rowScales;
  /// Whether the op reads the constant through a `dequantize`.
  bool isExpanded = false;
  /// Whether `values` are stand-ins.
  bool isDraft = false;
  quantization::WeightError error;
  /// The mean error in each output channel, if rounding has found that.
  llvm::ArrayRef<float> shifts;
};

/// Returns the type in `storage` that represents an 8-bit per-tensor constant exactly. Returns null
/// for any other constant, or if `storage` is not 8 bits wide.
mlir::Type exactTypeOf(mlir::Value constant, quantization::Storage storage);

class WeightRounder {
public:
  /// The module must not change while this is in use.
  WeightRounder(mlir::ModuleOp module, const Options &options, quantization::WeightStore &store);

  /// Returns the statistics of the layer's input, or null.
  const quantization::ChannelStatistics *statisticsOf(mlir::Operation *op);
  /// Returns `WeightSample::inputRatios`, for a layer with statistics.
  llvm::ArrayRef<float> inputRatiosOf(const Layer &layer);

  /// Chooses the type of constant weights that are not in blocks.
  mlir::Type typeOf(mlir::Value weights, std::optional<size_t> axis, NumberFormat format);
  ConvertedOperand round(mlir::OpOperand &weights, mlir::Type element, Effort effort);
  /// The weights must be a matrix with whole blocks in each row.
  ConvertedOperand roundInBlocks(mlir::OpOperand &weights, NumberFormat format, Effort effort);
  ConvertedOperand toHalves(mlir::Value constant, Effort effort);

  /// Bias correction: rounding the weights shifts the mean of each output channel. Returns the bias
  /// less that shift, if it is known, and then takes the shift out of the weights' error.
  std::optional<quantization::FloatConstant> correctedBias(const Layer &layer,
                                                           ConvertedOperand &weights);

  const Options &options;
  quantization::WeightStore &store;
  const WeightReaders readers;

private:
  struct Verdict {
    quantization::WeightError error;
    bool compensates = false;
  };

  quantization::InputModel inputOf(mlir::Operation *op);
  mlir::Operation *fittedLayerOf(mlir::Value weights);
  const Verdict &measure(mlir::OpOperand &weights, mlir::Type element, int blockSize);
  ConvertedOperand fit(mlir::OpOperand &weights, mlir::Type element, int blockSize, Effort effort);
  bool gainsFromClipping(mlir::Value weights, llvm::ArrayRef<quantization::Parameters> plain,
                         quantization::Storage storage);

  mlir::ModuleOp module;
  bool hasFactored = false;
  llvm::DenseMap<mlir::Operation *, std::unique_ptr<quantization::ChannelStatistics>> statistics;
  llvm::DenseMap<mlir::Operation *, std::vector<float>> ratios;
  llvm::DenseMap<std::tuple<mlir::OpOperand *, mlir::Type, int>, Verdict> verdicts;
  llvm::DenseMap<std::pair<quantization::WeightStore::Key, unsigned>, mlir::Type> clippedTypes;
};

} // namespace tac::quantize
