// Solves one model again under other rules, and leaves its ops as they are.
#pragma once

#include "transforms/placement/Problem.h"

namespace tac {

/// One condition of one device's rule for one kind of op, or the lack of a rule.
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
  /// For the first op.
  std::string reason;
  llvm::SmallVector<tfl::Operator> ops;
};

/// The refusals that the targets' own rules give, in a fixed order. Those that only follow from
/// them, as with a loop whose body is refused, are left out.
std::vector<RefusedOps> refusedOpsIn(mlir::ModuleOp module, const System &system);

SharedSettings withLifted(const PlacementSettings &settings, llvm::ArrayRef<RuleId> ruleIds);

/// Annotates the module, and states its problem. Errors are reported on the context.
mlir::FailureOr<ModelProblem> problemUnder(mlir::ModuleOp module, const SharedSettings &settings);
/// None, in silence, if there is no plan.
std::optional<Placement> solveUnder(mlir::ModuleOp module, const SharedSettings &settings);

inline double totalMicroseconds(const Placement &placement) {
  return toMicroseconds(placement.solution.score.total);
}
/// The op must be one that the solver places.
inline const solver::Choice &choiceFor(const Placement &placement, mlir::Operation *op) {
  return chosenFor(placement, placement.model.nodes.at(op));
}

} // namespace tac
