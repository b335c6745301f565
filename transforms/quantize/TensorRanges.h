// The range of each float tensor, while scales are propagated.
#pragma once

#include "quantization/WeightStore.h"

namespace tac::quantize {

class TensorRanges {
public:
  TensorRanges(quantization::WeightStore &store, quantization::Storage storage)
      : store(store), storage(storage) {}

  /// Returns the range that was set, or else that of the constant's values, or the recorded one.
  std::optional<quantization::Range> of(mlir::Value tensor) const;
  /// Returns the range that the tensor's scale should cover.
  std::optional<quantization::Range> forScale(mlir::Value tensor) const;
  void set(mlir::Value tensor, quantization::Range range) { overrides[tensor] = range; }

private:
  std::optional<quantization::Range> ofSelectedConstants(mlir::Value tensor) const;

  quantization::WeightStore &store;
  quantization::Storage storage;
  llvm::DenseMap<mlir::Value, quantization::Range> overrides;
};

} // namespace tac::quantize
