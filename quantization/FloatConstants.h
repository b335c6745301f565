// The real values of a constant, however the model stores them.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Value.h"

namespace tac::quantization {

struct FloatConstant {
  /// Points into the mapped file if that stores plain floats, so the pointer may be unaligned.
  const float *values() const { return inPlace ? inPlace : expanded.data(); }
  float at(size_t index) const;

  llvm::SmallVector<int64_t, 6> shape;
  size_t count = 0;
  const float *inPlace = nullptr;
  std::vector<float> expanded;
};

/// Reads a constant as floats, looking through `dequantize` and `densify`. Handles f16, sparse
/// storage, and per-tensor or per-axis scales. Returns nullopt for anything else, such as a
/// constant in an external file.
std::optional<FloatConstant> readFloats(mlir::Value constant);

} // namespace tac::quantization
