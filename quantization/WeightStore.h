#pragma once

#include "quantization/FloatConstants.h"
#include "quantization/Rounding.h"
#include "quantization/Values.h"

namespace tac::quantization {

/// Returns the scale and zero point of each channel of a type that is quantized per tensor or axis.
llvm::SmallVector<Parameters, 1> channelsOf(mlir::Type element);
/// Returns the integers of a quantized type. Signed 8-bit weights leave out the lowest.
Storage weightStorageOf(mlir::Type element);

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

  /// Creates values of that type from the bytes that `fill` writes, which are aligned.
  mlir::ElementsAttr build(llvm::ArrayRef<int64_t> shape, mlir::Type element,
                           llvm::function_ref<void(llvm::MutableArrayRef<char>)> fill);

  /// A layer's weights, rounded with regard to its input.
  struct Fitted {
    mlir::ElementsAttr values;
    /// For weights in blocks: their f16 scales.
    mlir::ElementsAttr scales;
    /// The mean error in each output channel's result.
    std::vector<float> shifts;
  };
  /// Rounds weights whose first axis counts the output channels to `element`, or in blocks if
  /// `blockSize` is not 0. `inputKey` identifies `input`.
  const Fitted &fit(mlir::Value constant, mlir::Type element, int blockSize, InputModel input,
                    mlir::Attribute inputKey);

  /// Returns the mean error in each output channel's result, if the weights are `stored` in the
  /// 8-bit type `element`, and the layer's input has these means.
  llvm::ArrayRef<float> shiftsOf(mlir::Value weights, size_t axis, mlir::ElementsAttr stored,
                                 mlir::Type element, llvm::ArrayRef<float> means);

  /// Factors the correlations that are not cached yet, in parallel.
  void factor(llvm::ArrayRef<const ChannelStatistics *> statistics);
  /// Returns null if the statistics have no usable correlations.
  const FactoredCorrelations *correlationsOf(const ChannelStatistics &statistics);

  /// The bytes and their type.
  using Key = std::pair<mlir::Attribute, mlir::Type>;
  static Key keyOf(mlir::Value constant);

private:
  mlir::MLIRContext *context;
  llvm::DenseMap<Key, std::unique_ptr<FloatConstant>> read;
  llvm::DenseMap<std::pair<Key, int>, std::vector<Range>> measured;
  llvm::DenseMap<std::tuple<Key, mlir::Type, int>, mlir::ElementsAttr> converted;
  llvm::DenseMap<std::tuple<Key, mlir::Type, int, mlir::Attribute>, std::unique_ptr<Fitted>> fitted;
  llvm::DenseMap<std::tuple<Key, size_t, mlir::Attribute, mlir::Type, mlir::Attribute>,
                 std::vector<float>>
      shifts;
  llvm::DenseMap<const char *, std::unique_ptr<FactoredCorrelations>> factored;
  size_t blobCount = 0;
};

} // namespace tac::quantization
