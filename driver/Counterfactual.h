// What-if analysis: solves a model again under modified rules, without rewriting its ops.
#pragma once

#include "transforms/placement/Problem.h"

namespace tac {

/// Identifies one condition in a device's rule for a kind of op, or the absence of such a rule.
struct RuleId {
  int device = 0;
  std::string builtin;
  /// The builtin's name, or a custom op's code.
  std::string kind;
  /// As `Refusal::rule`.
  std::string rule;

  auto operator<=>(const RuleId &) const = default;
};

struct RefusedOps {
  RuleId ruleId;
  /// Why the first of `ops` is refused.
  std::string reason;
  /// As `Refusal::isOfType`.
  bool isOfType = false;
  llvm::SmallVector<tfl::Operator> ops;
};

/// Returns the ops that the targets' rules refuse, grouped by rule in a deterministic order.
/// Indirect refusals, such as that of a loop whose body is refused, are omitted.
std::vector<RefusedOps> refusedOpsIn(mlir::ModuleOp module, const System &system);

SharedSettings withLifted(const PlacementSettings &settings, llvm::ArrayRef<RuleId> ruleIds);

/// Annotates the module and builds its placement problem. Errors are reported as diagnostics.
mlir::FailureOr<ModelProblem> problemUnder(mlir::ModuleOp module, const SharedSettings &settings);
/// Solves the module under these settings. Returns nullopt, with no diagnostic, if there is no
/// plan.
std::optional<Placement> solveUnder(mlir::ModuleOp module, const SharedSettings &settings);

inline double totalMicroseconds(const Placement &placement) {
  return toMicroseconds(placement.solution.cost());
}
/// The op must be one that the solver places.
inline const solver::Choice &choiceFor(const Placement &placement, mlir::Operation *op) {
  return chosenFor(placement, placement.model.nodes.at(op));
}

} // namespace tac
