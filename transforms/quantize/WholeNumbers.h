// Finds the float tensors that carry whole numbers, such as class ids or positions, to a place
// where each must still be exact: an output, a comparison, or a cast to integers.
#pragma once

#include "dialect/Interfaces.h"
#include "quantization/WeightStore.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::quantize {

class WholeNumbers {
public:
  WholeNumbers() = default;
  WholeNumbers(mlir::ModuleOp module, quantization::WeightStore &store);

  /// Whether rounding the tensor, which may be a constant, would corrupt such numbers.
  bool mustBeExact(mlir::Value tensor) const { return exact.contains(tensor); }
  /// Whether the op computes or compares such a tensor.
  bool mustStayFloat(tfl::Operator op) const;
  /// Whether all the tensor's values are whole numbers, so that a scale of 1 keeps them exact.
  bool isAllWhole(mlir::Value tensor) const { return exact.lookup(tensor); }

private:
  /// Maps each tensor that must be exact to whether all its values are whole numbers.
  llvm::DenseMap<mlir::Value, bool> exact;
};

} // namespace tac::quantize
