// Scale propagation: finds the quantized type that each float tensor would have, from its range and
// the scale constraints of the ops around it.
#pragma once

#include "quantization/WeightStore.h"
#include "transforms/quantize/Eligibility.h"
#include "transforms/quantize/Measurements.h"
#include "transforms/quantize/WholeNumbers.h"

namespace tac::quantize {

inline constexpr llvm::StringLiteral kNoRange = "no range is known";

struct Scales {
  /// Types to keep wherever the ops allow, besides those of the model's own conversions.
  using Given = llvm::DenseMap<mlir::Value, mlir::Type>;
  /// Computes the types, and warns about each tensor whose range is too wide or too narrow to use.
  static Scales propagate(mlir::ModuleOp module, const Options &options,
                          quantization::WeightStore &store, Given given = Given());

  /// The element type of each float tensor that can be quantized, apart from constants.
  llvm::DenseMap<mlir::Value, mlir::Type> types;
  /// For each read or write of a variable that can be quantized, the variable's element type.
  llvm::DenseMap<mlir::Operation *, mlir::Type> variableTypes;
  /// For each op that computes on floats, why it must stay float, or an empty string.
  llvm::DenseMap<mlir::Operation *, std::string> reasons;
  WholeNumbers wholeNumbers;

  bool mayQuantize(mlir::Operation *op) const {
    auto reason = reasons.find(op);
    return reason != reasons.end() && reason->second.empty();
  }
};

} // namespace tac::quantize
