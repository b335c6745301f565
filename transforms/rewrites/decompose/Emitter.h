#pragma once

#include "dialect/decomp/Ops.h"
#include "transforms/rewrites/Restatement.h"

namespace tac::decompose {

/// Why an expansion stopped.
struct ExpansionFailure {
  mlir::Location place;
  std::string message;
  /// Whether the function is at fault. Otherwise it is only not for this op.
  bool isError;
};

/// Turns what a function asks for into ops and constants of one restatement. A step that fails
/// returns null or failure, and leaves the reason in `stop`.
class Emitter {
public:
  Emitter(tfl::Operator old, Restatement &out) : old(old), out(out), place(old.getLoc()) {}

  decomp::TensorRefAttr refer(mlir::Value tensor);
  decomp::TensorRefAttr absent();
  /// To ask about. A result of the old op has no data yet, and `data` refuses it.
  mlir::Value tensorOf(mlir::Attribute ref);
  mlir::Value data(mlir::Attribute ref);

  /// `options` may hold a result's type and shape, and numbers of any width.
  mlir::FailureOr<mlir::ValueRange> builtin(llvm::StringRef name, mlir::ValueRange operands,
                                            mlir::NamedAttrList options = {});
  /// From a number, nested lists or dense elements. `element` and `shape` may be null. With
  /// `picksScale`, a quantized `element` gives way to a scale that fits the values, unless it holds
  /// them exactly.
  mlir::Value constant(mlir::Attribute values, mlir::Type element = nullptr,
                       mlir::Attribute shape = nullptr, bool picksScale = false);
  /// Checks the function's results against the old op's, and puts them in their place.
  mlir::LogicalResult replaceResults(llvm::ArrayRef<mlir::Attribute> refs);

  mlir::LogicalResult fail(const llvm::Twine &message) { return halt(message, true); }
  mlir::LogicalResult decline(const llvm::Twine &message) { return halt(message, false); }

  tfl::Operator old;
  Restatement &out;
  /// In the function's file.
  mlir::Location place;
  std::optional<ExpansionFailure> failureReason;

private:
  mlir::LogicalResult halt(const llvm::Twine &message, bool isError);
  mlir::LogicalResult fitOptions(mlir::OperationName name, mlir::NamedAttrList &options);
  mlir::FailureOr<Shape> shapeFrom(mlir::Attribute sizes);
  mlir::LogicalResult inferResults(mlir::OperationName name, mlir::ValueRange operands,
                                   const mlir::NamedAttrList &options,
                                   llvm::SmallVectorImpl<Shape> &shapes, mlir::Type &element);
  mlir::LogicalResult check(tfl::Operator op);

  llvm::SmallVector<mlir::Value> tensors;
};

/// Types and values, as a message shows them.
std::string describe(mlir::Attribute value);

} // namespace tac::decompose
