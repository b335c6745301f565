// Gives each float tensor the quantized type that it would have, under the rules of its ops.
#pragma once

#include "quantization/WeightStore.h"
#include "transforms/quantize/Eligibility.h"
#include "transforms/quantize/WholeNumbers.h"

namespace tac::quantize {

/// From calibration, or else the `min` and `max` in the file.
std::optional<quantization::Range> recordedRange(mlir::Value tensor);

inline constexpr llvm::StringLiteral kNoRange = "no range is known";

struct Scales {
  /// Types to keep wherever the ops allow, besides those of the model's own conversions.
  using Given = llvm::DenseMap<mlir::Value, mlir::Type>;
  /// Warns of each range that is too wide or too narrow to use, by the tensor's name.
  static Scales propagate(mlir::ModuleOp module, const Options &options,
                          quantization::WeightStore &store, Given given = Given());

  /// The element type of each float tensor that can be quantized, apart from constants.
  llvm::DenseMap<mlir::Value, mlir::Type> types;
  /// For each op that computes on floats: why it must stay so; empty if it need not.
  llvm::DenseMap<mlir::Operation *, std::string> reasons;
  WholeNumbers wholeNumbers;

  bool mayQuantize(mlir::Operation *op) const {
    auto reason = reasons.find(op);
    return reason != reasons.end() && reason->second.empty();
  }
};

} // namespace tac::quantize
