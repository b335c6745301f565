// An op in other number formats: the element types of its tensors, and its converted constants.
#pragma once

#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/Scales.h"
#include "transforms/quantize/WeightRounder.h"

namespace tac::quantize {

/// The noise that one op adds to the model's outputs, if its neighbours are float.
struct OpNoise {
  /// From its constants, and from data that its kernel quantizes as it runs.
  double weights = 0, dynamic = 0;
  /// From its quantized operands and results. A quantized neighbour shares these roundings.
  double operands = 0, results = 0;

  double data() const { return dynamic + operands + results; }
  double sum() const { return weights + data(); }
};

struct OpFormat {
  static OpFormat unchanged(tfl::Operator op, NumberFormat numberFormat = {});
  /// Returns the op's format with quantized data. `scales.mayQuantize(op)` must hold.
  static OpFormat of(tfl::Operator op, const Scales &scales, NumberFormat wanted,
                     WeightRounder &rounder, Effort effort);

  /// Returns the float format of a quantized or hybrid op, or nullopt if one of its tensors or its
  /// activation has no float equivalent.
  static std::optional<OpFormat> inFloat(tfl::Operator op, quantization::WeightStore &store);
  /// Converts an 8-bit op between i8 and u8 to match the scheme, preserving its activation values.
  /// Returns nullopt for any other op.
  static std::optional<OpFormat> inOtherSign(tfl::Operator op, NumberFormat wanted,
                                             WeightRounder &rounder);

  bool isDraft() const { return llvm::any_of(operands, std::mem_fn(&ConvertedOperand::isDraft)); }
  /// Whether the op's data is quantized, and not only its constants.
  bool hasQuantizedData() const { return needsRanges(numberFormat.scheme) && !isLookup; }

  /// Gives the op these operands, and the result types and options of this format.
  void applyTo(mlir::Operation *op, mlir::ValueRange newOperands) const;
  void setOptionsOf(mlir::Operation *op) const;
  /// Appends a copy of the op in this format to `block`, which is outside the module.
  tfl::Operator probe(tfl::Operator op, mlir::Block &block) const;
  /// Returns why some kernel would not compute the op correctly in this format, or an empty string.
  std::string whyNotRunnable(tfl::Operator op) const;
  /// The same, given a copy of the op that has this format.
  std::string whyNotRunnable(tfl::Operator op, tfl::Operator converted) const;

  NumberFormat numberFormat;
  /// Whether the op looks up rows of a converted table. Its results may then have the table's type,
  /// which rounds them no further.
  bool isLookup = false;
  llvm::SmallVector<ConvertedOperand, 3> operands;
  /// Null for each result that stays as it is.
  llvm::SmallVector<mlir::Type, 1> results;
  /// The options that the format sets, and those that it removes.
  llvm::SmallVector<mlir::NamedAttribute, 1> options;
  llvm::SmallVector<llvm::StringRef, 0> removedOptions;
  OpNoise noise;
};

/// Creates a variable tensor like the state operand of a recurrent op, in another element type.
mlir::Value copyState(mlir::OpBuilder &builder, mlir::Value state, mlir::Type element);

/// Creates the converted constant, without its `dequantize`. It takes its name from `like`.
mlir::Value createConstant(mlir::OpBuilder &builder, const ConvertedOperand &operand,
                           mlir::Value like);

} // namespace tac::quantize
