// Taint tracking that keeps a decomposition from depending on sizes that change when an input is
// resized. `decomp.shape` marks each such size, and any value computed from a marked value is
// marked too. A marked value may become the -1 dimension of a `reshape`, or appear in a result
// type. Any other use makes the decomposition not apply.
#pragma once

#include "transforms/rewrites/decompose/Emitter.h"

namespace tac::decompose {

class ResizableValues {
public:
  explicit ResizableValues(Emitter &emitter) : emitter(emitter) {}

  static mlir::Attribute mark(mlir::Attribute value);
  /// Whether the value is marked, or is a list with a marked item. It may be null.
  static bool isIn(mlir::Attribute value);
  /// Returns the value without its marks, as computed from the model's stored sizes.
  static mlir::Attribute stored(mlir::Attribute value);

  /// Marks the resizable sizes of the tensor. A dynamic dimension is already -1, so it is not
  /// marked.
  mlir::Attribute markSizes(mlir::Value tensor, mlir::ArrayAttr sizes) const;
  void noteConstant(mlir::Value constant, mlir::Attribute values);
  /// Fails if the tensor is a constant built from marked values.
  mlir::LogicalResult refuse(mlir::Value tensor);
  /// Removes marked values from a new op's operands and options, or fails if that is not possible.
  mlir::LogicalResult prepare(llvm::StringRef builtin, llvm::MutableArrayRef<mlir::Value> operands,
                              mlir::NamedAttrList &options);

private:
  Emitter &emitter;
  /// For each constant built from marked values, those values.
  llvm::DenseMap<mlir::Value, mlir::Attribute> constants;
};

} // namespace tac::decompose
