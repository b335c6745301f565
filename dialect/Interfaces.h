// Op interfaces and traits, through which passes query an op without knowing its kind.
#pragma once

#include "dialect/QuantizationSpec.h"

#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/StringMap.h"

namespace tac::tfl {

/// The role of an operand or result in its op.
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
  /// As above, but the weights' last dimension counts the filters.
  ChannelsLastFilter,
  /// Each innermost row of the input is multiplied by every weight once.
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
  /// From Versions.td.
  std::vector<VersionRule> versionRules;
  llvm::StringLiteral releases;
  /// From Results.td.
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
struct Elementwise : mlir::OpTrait::TraitBase<Op, Elementwise> {};
template <typename Op>
struct Broadcasts : mlir::OpTrait::TraitBase<Op, Broadcasts> {};
template <typename Op>
struct BroadcastsAtRank6 : mlir::OpTrait::TraitBase<Op, BroadcastsAtRank6> {};
template <typename Op>
struct RoundsByPosition : mlir::OpTrait::TraitBase<Op, RoundsByPosition> {};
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

/// Maps each builtin's name to its op, for the builtins that have a dedicated op.
llvm::StringMap<mlir::RegisteredOperationName> opsByBuiltin(mlir::MLIRContext &context);

/// Returns the op that is named after the builtin, or nullopt if there is none.
std::optional<mlir::RegisteredOperationName> opOfBuiltin(llvm::StringRef builtin,
                                                         mlir::MLIRContext &context);

/// The name of every builtin, sorted.
std::vector<llvm::StringRef> builtinNames(mlir::MLIRContext &context);

/// Returns a builtin's canonical name, such as "conv_2d" for "CONV_2D" or "tfl.conv_2d".
std::string builtinSpelling(llvm::StringRef name);
/// Whether `kind` names the op's builtin, in any spelling, or its custom code.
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
