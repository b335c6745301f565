#pragma once

#include "quantization/FloatConstants.h"
#include "quantization/Values.h"

namespace tac::quantization {

/// Converts constants and caches the results, so that ops which shared a buffer still do. The cache
/// is keyed by contents, so one store serves a module and its clones.
class WeightStore {
public:
  explicit WeightStore(mlir::MLIRContext *context) : context(context) {}

  /// Returns the constant's values, or null if it cannot be read. They live as long as the store.
  const FloatConstant *floats(mlir::Value constant);
  /// Returns a range for each index of `axis`, or a single range if there is no axis. The constant
  /// must be readable.
  llvm::ArrayRef<Range> ranges(mlir::Value constant, std::optional<size_t> axis);

  /// Converts a constant to `element`, which is f32, f16, or quantized per tensor or per axis. With
  /// `isNarrow`, the lowest integer is not used.
  mlir::ElementsAttr convert(mlir::Value constant, mlir::Type element, bool isNarrow = false);
  /// Converts values that are not in the IR. The result is not cached.
  mlir::ElementsAttr convert(const FloatConstant &values, mlir::Type element,
                             bool isNarrow = false);

private:
  /// The bytes and their type.
  using Key = std::pair<mlir::Attribute, mlir::Type>;
  static Key keyOf(mlir::Value constant);

  mlir::MLIRContext *context;
  llvm::DenseMap<Key, std::unique_ptr<FloatConstant>> read;
  llvm::DenseMap<std::pair<Key, int>, std::vector<Range>> measured;
  llvm::DenseMap<std::tuple<Key, mlir::Type, int>, mlir::ElementsAttr> converted;
  size_t blobCount = 0;
};

} // namespace tac::quantization
