#pragma once

#include "dialect/decomp/Ops.h"
#include "transforms/rewrites/Restatement.h"

namespace tac::decompose {

/// Why an expansion stopped.
struct ExpansionFailure {
  mlir::Location place;
  std::string message;
  /// True if the function has a bug, and false if it just does not apply to this op.
  bool isError;
};

/// Builds the ops and constants that a decomposition function requests, in one Restatement. A
/// method that fails returns null or failure, and stores the reason in `failureReason`.
class Emitter {
public:
  Emitter(tfl::Operator old, Restatement &out) : old(old), out(out), place(old.getLoc()) {}

  decomp::TensorRefAttr refer(mlir::Value tensor);
  decomp::TensorRefAttr absent();
  /// Resolves a reference. `tensorOf` is for queries on types and shapes. `data` is for operands,
  /// and rejects results of the old op, which have no data yet.
  mlir::Value tensorOf(mlir::Attribute ref);
  mlir::Value data(mlir::Attribute ref);

  /// Builds a builtin op. `options` may include a result type and shape, and numbers of any width.
  mlir::FailureOr<mlir::ValueRange> builtin(llvm::StringRef name, mlir::ValueRange operands,
                                            mlir::NamedAttrList options = {});
  /// Builds a constant from a number, nested lists or dense elements. `element` and `shape` may be
  /// null. With `picksScale`, a quantized `element` that cannot hold the values exactly gets a new
  /// scale that fits them.
  mlir::Value constant(mlir::Attribute values, mlir::Type element = nullptr,
                       mlir::Attribute shape = nullptr, bool picksScale = false);
  /// Checks the function's results against the old op's, and replaces the old op's results with
  /// them.
  mlir::LogicalResult replaceResults(llvm::ArrayRef<mlir::Attribute> refs);

  mlir::LogicalResult fail(const llvm::Twine &message) { return halt(message, true); }
  mlir::LogicalResult decline(const llvm::Twine &message) { return halt(message, false); }

  tfl::Operator old;
  Restatement &out;
  /// The current location in the function's source file.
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

/// Formats a type or a value for a diagnostic.
std::string describe(mlir::Attribute value);

} // namespace tac::decompose
