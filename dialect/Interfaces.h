// What passes may ask about an op, without knowing which op it is.
#pragma once

#include "dialect/QuantizationSpec.h"

#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/StringMap.h"

namespace tac::tfl {

/// What an operand or result is to its op.
enum class Role : uint8_t {
  Data,
  Weights,
  Bias,
  /// A shape, axis, position, count or truth value: never quantized.
  Index,
  /// A resource handle, a workspace, or a tensor updated in place.
  State,
};

/// How an op's multiply-accumulates follow from its shapes.
enum class Work : uint8_t {
  None,
  /// Each result element takes one filter; the weights' first dimension counts the filters.
  ChannelsFirstFilter,
  /// Likewise, with the last dimension counting them.
  ChannelsLastFilter,
  /// Each innermost row of the input meets every weight once.
  WeightsPerInputRow,
  MatrixProduct,
};

struct VersionRule {
  int version;
  llvm::StringLiteral condition;
};

struct OperatorFacts {
  llvm::StringLiteral builtin;
  /// The schema's table for this op's options; empty if there is none.
  llvm::StringLiteral optionsTable;
  /// An option that needs no attribute while it equals the last result's element type.
  llvm::StringLiteral impliedOption;
  int firstVersion;
  Work work;
  llvm::SmallVector<Role, 4> operandRoles;
  llvm::SmallVector<Role, 2> resultRoles;
  /// Empty for a list of operands.
  llvm::SmallVector<llvm::StringRef, 4> operandNames;
  /// As Versions.td gives them.
  std::vector<VersionRule> versionRules;
  llvm::StringLiteral releases;
  /// As Results.td gives them.
  llvm::StringLiteral resultShapes, resultElement;

  /// The last role covers a variadic tail.
  Role operandRole(size_t i) const { return operandRoles[std::min(i, operandRoles.size() - 1)]; }
  Role resultRole(size_t i) const { return resultRoles[std::min(i, resultRoles.size() - 1)]; }
};

// Interfaces.td says what each trait means.
namespace trait {
template <typename Op>
struct Source : mlir::OpTrait::TraitBase<Op, Source> {};
template <typename Op>
struct ExpandsConstant : mlir::OpTrait::TraitBase<Op, ExpandsConstant> {};
template <typename Op>
struct Converts : mlir::OpTrait::TraitBase<Op, Converts> {};
template <typename Op>
struct ReadsSelection : mlir::OpTrait::TraitBase<Op, ReadsSelection> {};
template <typename Op>
struct SizedByValues : mlir::OpTrait::TraitBase<Op, SizedByValues> {};
template <typename Op>
struct ReadsShapeOnly : mlir::OpTrait::TraitBase<Op, ReadsShapeOnly> {};
template <typename Op>
struct SizedLateWhenDynamic : mlir::OpTrait::TraitBase<Op, SizedLateWhenDynamic> {};
template <typename Op>
struct RunsOnce : mlir::OpTrait::TraitBase<Op, RunsOnce> {};
template <typename Op>
struct Loops : mlir::OpTrait::TraitBase<Op, Loops> {};
} // namespace trait

} // namespace tac::tfl

#include "dialect/Interfaces.h.inc"

namespace tac::tfl {

/// The op of each builtin that has its own, by the builtin's name.
llvm::StringMap<mlir::RegisteredOperationName> opsByBuiltin(mlir::MLIRContext &context);

/// None if the builtin has no op that bears its name.
std::optional<mlir::RegisteredOperationName> opOfBuiltin(llvm::StringRef builtin,
                                                         mlir::MLIRContext &context);

/// The name of every builtin, sorted.
std::vector<llvm::StringRef> builtinNames(mlir::MLIRContext &context);

/// "conv_2d" for "CONV_2D" or "tfl.conv_2d".
std::string builtinSpelling(llvm::StringRef name);
/// Whether a user's word is the op's builtin in any spelling, or its custom code.
bool isOfKind(Operator op, llvm::StringRef kind);

/// An operand that is present, or a result.
struct OperatorTensor {
  mlir::Value value;
  Role role;
  bool isResult;
  size_t position;
};
void forEachTensor(Operator op, llvm::function_ref<void(const OperatorTensor &)> visit);

/// An attribute of the op, or a field of its `tfl.options`. Null if it has neither.
mlir::Attribute optionOf(mlir::Operation *op, llvm::StringRef name);

/// The builtin's name, or a custom op's code.
llvm::StringRef displayKind(Operator op);

} // namespace tac::tfl
