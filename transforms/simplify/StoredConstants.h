// Reads and rearranges constants in the form in which the file stores them, so that no fp16,
// quantized or shared weights are expanded or copied into a larger file.
#pragma once

#include "transforms/simplify/Graph.h"

namespace tac::simplify {

/// Folding may add this many bytes of constants, which is less than an op takes in a file.
inline constexpr double kBytesOfAnOp = 96;

/// A dense constant with whole-byte elements and at most one scale.
struct StoredConstant {
  /// The op result that holds the data.
  mlir::Value source;
  mlir::ElementsAttr data;
  /// The `dequantize` between the data and its users, if there is one.
  mlir::Operation *expander = nullptr;
};
std::optional<StoredConstant> storedConstant(mlir::Value tensor);

/// The bytes that leave the file if one use of the constant goes.
double bytesFreedBy(mlir::Value constant, const Graph &graph);
/// Whether a changed copy can replace one use of the constant without making the file larger.
bool mayCopy(mlir::Value constant, const Graph &graph);

/// Returns the real values of a constant of up to `most` elements.
std::optional<std::vector<double>> realValuesOf(mlir::Value tensor, size_t most);
/// Returns the real value that all elements of a constant have, if they are equal.
std::optional<double> uniformValueOf(mlir::Value tensor);

/// Builds a constant of that element type from numbers that the type can store.
mlir::Value createConstant(llvm::ArrayRef<double> stored, llvm::ArrayRef<int64_t> shape,
                           mlir::Type element, Graph &graph);
/// Builds a constant from bytes in the file's layout, which `fill` writes.
mlir::Value createConstant(llvm::function_ref<void(llvm::MutableArrayRef<char>)> fill,
                           llvm::ArrayRef<int64_t> shape, mlir::Type element, Graph &graph);
/// Puts a copy of the constant's `dequantize`, if it has one, on new data.
mlir::Value expandLike(const StoredConstant &constant, mlir::Value source, Graph &graph);

/// Returns the constant in another shape. Its bytes are shared.
mlir::Value reshapeConstant(const StoredConstant &constant, llvm::ArrayRef<int64_t> shape,
                            Graph &graph);
/// Whether the permutation moves only axes of size 1.
bool keepsOrder(llvm::ArrayRef<Size> shape, llvm::ArrayRef<int64_t> permutation);
/// Views the constant in `shape`, and transposes it.
mlir::Value transposeConstant(const StoredConstant &constant, const Shape &shape,
                              llvm::ArrayRef<int64_t> permutation, Graph &graph);

} // namespace tac::simplify
