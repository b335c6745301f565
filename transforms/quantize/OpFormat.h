// An op's quantized form: its types, and its constants as integers.
#pragma once

#include "transforms/quantize/Conversions.h"
#include "transforms/quantize/Scales.h"

namespace tac::quantize {

struct OpFormat {
  /// The op must be one that `scales` may quantize.
  static OpFormat of(tfl::Operator op, const Scales &scales, const Options &options, bool isPerAxis,
                     quantization::WeightStore &store);

  /// A copy of the op in this form, at the end of a block that is apart from the module.
  tfl::Operator probe(tfl::Operator op, mlir::Block &block) const;
  /// Empty if every kernel computes the op rightly in this form.
  std::string whyNotRunnable(tfl::Operator op) const;

  struct Operand {
    /// Null if the operand stays as it is.
    mlir::Type element;
    /// For a constant.
    mlir::ElementsAttr values;
  };
  llvm::SmallVector<Operand, 3> operands;
  /// Likewise.
  llvm::SmallVector<mlir::Type, 1> results;
  /// Options that the form sets.
  llvm::SmallVector<mlir::NamedAttribute, 1> options;
};

/// The element type of constant weights that are symmetric, or for u8 affine.
mlir::Type weightTypeOf(mlir::Value weights, std::optional<size_t> axis,
                        quantization::Storage storage, bool usesFloatScales,
                        quantization::WeightStore &store);

} // namespace tac::quantize
