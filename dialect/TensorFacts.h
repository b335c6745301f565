// What a file says about a tensor beyond its MLIR type.
#pragma once

#include "dialect/Dialect.h"
#include "dialect/Record.h"

namespace tac::tfl {

/// On an op: one TensorFacts per result. Left out when all are empty.
inline constexpr llvm::StringLiteral kResultFacts = "tfl.results";
/// On a function argument: its TensorFacts.
inline constexpr llvm::StringLiteral kArgumentFacts = "tfl.tensor";
/// On an op: the detached tensors that carry quantization for its internals.
inline constexpr llvm::StringLiteral kIntermediates = "tfl.intermediates";

/// A field is null if the type, the location or the defining op already gives it. A *detached*
/// tensor is not an SSA value, so all its properties are stored here.
struct TensorFacts {
  /// Null for an argument or a first result, whose name is in its location.
  mlir::StringAttr name;
  /// The stored shape, if it differs from the type's shape with 1 for each dynamic dimension.
  mlir::DenseI32ArrayAttr shape;
  /// The stored shape signature, if it differs from the type's shape.
  mlir::DenseI32ArrayAttr shapeSignature;
  /// A scalar constant from a file that predates `has_rank`.
  mlir::UnitAttr noRank;
  mlir::UnitAttr isVariable;
  /// The tensor's place in a microcontroller's offline memory plan.
  mlir::IntegerAttr arenaOffset;

  mlir::DenseF32ArrayAttr min, max;
  /// Parameters that do not make the type quantized, as on a float tensor.
  mlir::DenseF32ArrayAttr scale;
  mlir::DenseI64ArrayAttr zeroPoint;
  mlir::IntegerAttr quantizedDimension;
  mlir::Attribute customQuantization;
  /// Blockwise quantization. The scales and zero points are detached tensors.
  mlir::IntegerAttr blockSize;
  mlir::DictionaryAttr blockScales, blockZeroPoints;
  mlir::DenseI32ArrayAttr blockShape;
  /// Present for the multi-axis form of blockwise quantization.
  mlir::DenseI32ArrayAttr blockAxes;

  /// From calibration, and never written to a file: the least and greatest value, the largest shape
  /// where that is not the stored one, and the mean at each index of the last axis.
  mlir::DenseF32ArrayAttr observedRange;
  mlir::DenseI32ArrayAttr observedShape;
  mlir::DenseF32ArrayAttr channelMeans;
  /// Also from calibration: the largest magnitude when starting from reset state, set if streaming
  /// gave a larger one.
  mlir::FloatAttr freshMagnitude;
  /// Also from calibration: how much rounding the tensor disturbs the model's outputs. It holds a
  /// `quantize::MeasuredRounding`.
  mlir::DictionaryAttr rounding;

  mlir::TypeAttr type;
  mlir::ElementsAttr data;
  SparsityAttr sparsity;
  ExternalBufferAttr externalBuffer;

  template <typename Visit>
  void forEachField(Visit visit) {
    visit("name", name);
    visit("shape", shape);
    visit("shape_signature", shapeSignature);
    visit("no_rank", noRank);
    visit("is_variable", isVariable);
    visit("arena_offset", arenaOffset);
    visit("min", min);
    visit("max", max);
    visit("scale", scale);
    visit("zero_point", zeroPoint);
    visit("quantized_dimension", quantizedDimension);
    visit("custom_quantization", customQuantization);
    visit("block_size", blockSize);
    visit("block_scales", blockScales);
    visit("block_zero_points", blockZeroPoints);
    visit("block_shape", blockShape);
    visit("block_axes", blockAxes);
    visit("observed_range", observedRange);
    visit("observed_shape", observedShape);
    visit("fresh_magnitude", freshMagnitude);
    visit("channel_means", channelMeans);
    visit("rounding", rounding);
    visit("type", type);
    visit("data", data);
    visit("sparsity", sparsity);
    visit("external_buffer", externalBuffer);
  }
};

/// The facts stored for an op's result or a function's argument.
TensorFacts factsOf(mlir::Value tensor);
void setFacts(mlir::Value tensor, const TensorFacts &facts);

/// Sets the name of an op's result. A null name removes it.
void rename(mlir::Value result, mlir::StringAttr name);
/// Copies the name and facts of `from` to the op result that replaces it.
void copyIdentity(mlir::Value from, mlir::Value result);

/// Returns the tensor's constant data, as in `describeTensor`, or null if it has none.
mlir::ElementsAttr dataOf(mlir::Value tensor);

/// Everything about the tensor, as if it were detached.
TensorFacts describeTensor(mlir::Value tensor);

/// Returns the tensor's name, or an empty string.
llvm::StringRef tensorName(mlir::Value tensor);
/// The name of the op's first result, or empty.
llvm::StringRef opName(mlir::Operation *op);

/// Returns the rank, or nullopt if it is unknown. An expanded constant has the rank of its source.
std::optional<int64_t> rankOf(mlir::Value tensor);

/// The shape that the runtime allocates before any input is resized.
llvm::SmallVector<int64_t, 6> storedShape(mlir::Value tensor);
/// The shape that calibration saw, or else the stored one.
llvm::SmallVector<int64_t, 6> workingShape(mlir::Value tensor);
/// These use the working shape. They return doubles because a file's shape may overflow any
/// integer.
double elementCount(mlir::Value tensor);
double byteSize(mlir::Value tensor);

/// Whether ops update the tensor in place.
bool isVariable(mlir::Value tensor);

mlir::LogicalResult verifyTensorFacts(mlir::Operation *op, mlir::Attribute facts);
mlir::LogicalResult verifyTensorFactsList(mlir::Operation *op, mlir::NamedAttribute list);

} // namespace tac::tfl
