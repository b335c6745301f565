// An op in other number formats: the element types of its tensors, and its converted constants.
#pragma once

#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/Scales.h"

namespace tac::quantize {

struct OpFormat {
  /// The op must be one that `scales` may quantize.
  static OpFormat of(tfl::Operator op, const Scales &scales, const Options &options, bool isPerAxis,
                     quantization::WeightStore &store);

  /// A quantized or hybrid op in float. There is none if a tensor or an activation cannot follow.
  static std::optional<OpFormat> inFloat(tfl::Operator op, quantization::WeightStore &store);
  /// An op of 8 bits in the scheme's other sign. Its data keeps its values. There is none for any
  /// other op.
  static std::optional<OpFormat> inOtherSign(tfl::Operator op, const Options &options,
                                             bool isPerAxis, quantization::WeightStore &store);

  /// Gives the op these operands, and the result types and options of this format.
  void applyTo(mlir::Operation *op, mlir::ValueRange newOperands) const;
  void setOptionsOf(mlir::Operation *op) const;
  /// A copy of the op in this format, at the end of a block that is apart from the module.
  tfl::Operator probe(tfl::Operator op, mlir::Block &block) const;
  /// Empty if every kernel computes the op rightly in this format.
  std::string whyNotRunnable(tfl::Operator op) const;
  /// The same, given a copy of the op that has this format.
  std::string whyNotRunnable(tfl::Operator op, tfl::Operator converted) const;

  struct Operand {
    /// Null if the operand stays as it is.
    mlir::Type element;
    /// For a constant.
    mlir::ElementsAttr values;
  };
  llvm::SmallVector<Operand, 3> operands;
  /// Null for each result that stays as it is.
  llvm::SmallVector<mlir::Type, 1> results;
  /// The options that the format sets, and those that it removes.
  llvm::SmallVector<mlir::NamedAttribute, 1> options;
  llvm::SmallVector<llvm::StringRef, 0> removedOptions;
};

/// The element type of constant weights that are symmetric, or for u8 affine.
mlir::Type weightTypeOf(mlir::Value weights, std::optional<size_t> axis,
                        quantization::Storage storage, bool usesFloatScales,
                        quantization::WeightStore &store);

} // namespace tac::quantize
