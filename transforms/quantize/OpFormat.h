// An op in other number formats: the element types of its tensors, and its converted constants.
#pragma once

#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/Scales.h"

namespace tac::quantize {

struct OpFormat {
  /// Returns the op's quantized format. `scales.mayQuantize(op)` must hold.
  static OpFormat of(tfl::Operator op, const Scales &scales, const Options &options, bool isPerAxis,
                     quantization::WeightStore &store);

  /// Returns the float format of a quantized or hybrid op, or nullopt if one of its tensors or its
  /// activation has no float equivalent.
  static std::optional<OpFormat> inFloat(tfl::Operator op, quantization::WeightStore &store);
  /// Converts an 8-bit op between i8 and u8 to match the scheme, preserving its activation values.
  /// Returns nullopt for any other op.
  static std::optional<OpFormat> inOtherSign(tfl::Operator op, const Options &options,
                                             bool isPerAxis, quantization::WeightStore &store);

  /// Gives the op these operands, and the result types and options of this format.
  void applyTo(mlir::Operation *op, mlir::ValueRange newOperands) const;
  void setOptionsOf(mlir::Operation *op) const;
  /// Appends a copy of the op in this format to `block`, which is outside the module.
  tfl::Operator probe(tfl::Operator op, mlir::Block &block) const;
  /// Returns why some kernel would not compute the op correctly in this format, or an empty string.
  std::string whyNotRunnable(tfl::Operator op) const;
  /// The same, given a copy of the op that has this format.
  std::string whyNotRunnable(tfl::Operator op, tfl::Operator converted) const;

  struct Operand {
    /// Null if the operand stays as it is.
    mlir::Type element;
    /// The converted values, if the operand is a constant.
    mlir::ElementsAttr values;
  };
  llvm::SmallVector<Operand, 3> operands;
  /// Null for each result that stays as it is.
  llvm::SmallVector<mlir::Type, 1> results;
  /// The options that the format sets, and those that it removes.
  llvm::SmallVector<mlir::NamedAttribute, 1> options;
  llvm::SmallVector<llvm::StringRef, 0> removedOptions;
};

/// Chooses the quantized type of constant weights: symmetric if signed, and affine for u8.
mlir::Type weightTypeOf(mlir::Value weights, std::optional<size_t> axis,
                        quantization::Storage storage, bool usesFloatScales,
                        quantization::WeightStore &store);

} // namespace tac::quantize
