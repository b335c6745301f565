// Keeps a decomposition from relying on sizes that change when an input is resized. `decomp.shape`
// marks each such size, and whatever is computed from a marked value is marked too. A marked value
// may become the one size that a `reshape` works out itself, and may state a result's type. Any
// other use leaves the op as it is.
#pragma once

#include "transforms/rewrites/decompose/Emitter.h"

namespace tac::decompose {

class ResizableValues {
public:
  explicit ResizableValues(Emitter &emitter) : emitter(emitter) {}

  static mlir::Attribute mark(mlir::Attribute value);
  /// Whether the value is marked, or is a list with a marked item. It may be null.
  static bool isIn(mlir::Attribute value);
  /// The value at the sizes that the model stores, without marks.
  static mlir::Attribute stored(mlir::Attribute value);

  /// A dynamic dimension is -1, which relies on nothing, and so is not marked.
  mlir::Attribute markSizes(mlir::Value tensor, mlir::ArrayAttr sizes) const;
  void noteConstant(mlir::Value constant, mlir::Attribute values);
  /// Fails if the tensor is a constant of marked values.
  mlir::LogicalResult refuse(mlir::Value tensor);
  /// Takes the marked values out of what a new op is given, or fails.
  mlir::LogicalResult prepare(llvm::StringRef builtin, llvm::MutableArrayRef<mlir::Value> operands,
                              mlir::NamedAttrList &options);

private:
  Emitter &emitter;
  /// The values that each constant of marked values was made from.
  llvm::DenseMap<mlir::Value, mlir::Attribute> constants;
};

} // namespace tac::decompose
