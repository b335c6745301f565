// Disallows the choices that constraints and ties rule out, and records the reason for each.
#include "transforms/placement/Implementations.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"

using namespace mlir;

namespace tac {

namespace {

class Excluder {
public:
  Excluder(ModelProblem &model, Implementations &implementations, const System &system)
      : model(model), problem(model.problem), implementations(implementations), system(system) {}

  LogicalResult run() {
    for (const Constraint &constraint : system.constraints)
      if (failed(apply(constraint)))
        return failure();
    return followTies();
  }

private:
  bool mayRunOn(int node, int device) const {
    return llvm::any_of(problem.nodes[node].choices, [&](const solver::Choice &choice) {
      return choice.isAllowed && choice.device == device;
    });
  }

  std::string describe(int node) const {
    if (!model.ops[node])
      return "an input or output of the model";
    auto op = cast<tfl::Operator>(model.ops[node]);
    StringRef name = tfl::opName(op);
    return printable(tfl::displayKind(op)) + (name.empty() ? "" : " " + quote(name));
  }

  std::string whyNot(int node, int device) const {
    if (auto excluded = model.exclusions.find({node, device}); excluded != model.exclusions.end())
      return excluded->second;
    if (!model.ops[node])
      return "it lives elsewhere";
    StringAttr reason =
        tfl::reasonOf(model.ops[node], StringAttr::get(context(), system.devices[device].name));
    return reason ? reason.str() : "it is not supported";
  }

  /// Excludes the device for this op, or only for one `variant` if that is nonzero. Fails if the op
  /// has no choice left.
  LogicalResult exclude(int node, int device, std::string reason, int variant = 0) {
    bool hasChoice = false;
    for (solver::Choice &choice : problem.nodes[node].choices) {
      choice.isAllowed &= choice.device != device || (variant != 0 && choice.variant != variant);
      hasChoice |= choice.isAllowed;
    }
    if (!mayRunOn(node, device))
      model.exclusions[{node, device}] = std::move(reason);
    if (hasChoice)
      return success();
    InFlightDiagnostic error = emitError(UnknownLoc::get(context()))
                               << "no device is left for " << describe(node);
    for (int other = 0; other < system.deviceCount(); ++other)
      error << "; " << system.devices[other].name << ": " << whyNot(node, other);
    return error << "; loosen the constraints";
  }

  MLIRContext *context() const { return model.subgraphs.inFileOrder().front()->getContext(); }

  /// A constraint on a kind of op also holds for the ops of that kind that a rewrite would add.
  LogicalResult applyToRewrites(const Constraint &constraint, int node) {
    auto isSelected = [&](tfl::Operator op) { return constraint.matchesKind(op); };
    for (int variant : implementations.variantsOf(node)) {
      solver::Use use{node, variant};
      if (!implementations.rewriteOf(use).rewrite)
        continue;
      int device = implementations.deviceOf(use);
      if (!constraint.allows(device) && mayRunOn(node, device) && implementations.build(use) &&
          llvm::any_of(implementations.opsOf(use), isSelected) &&
          failed(
              exclude(node, device, "its rewrite is ruled out by " + constraint.origin, variant)))
        return failure();
    }
    return success();
  }

  LogicalResult apply(const Constraint &constraint) {
    bool matchesOp = false;
    bool matchesConstant = false;
    for (auto [index, subgraph] : llvm::enumerate(model.subgraphs.inFileOrder())) {
      func::FuncOp function = subgraph;
      for (tfl::Operator op : function.getOps<tfl::Operator>()) {
        if (!constraint.matchesPlace(op, tfl::subgraphName(function), index))
          continue;
        auto node = model.nodes.find(op);
        if (!constraint.matchesKind(op)) {
          if (node != model.nodes.end() && failed(applyToRewrites(constraint, node->second)))
            return failure();
          continue;
        }
        (node == model.nodes.end() ? matchesConstant : matchesOp) = true;
        for (int device = 0; node != model.nodes.end() && device < system.deviceCount(); ++device)
          if (!constraint.allows(device) && mayRunOn(node->second, device) &&
              failed(exclude(node->second, device, "ruled out by " + constraint.origin)))
            return failure();
      }
    }
    // Forbidding an op kind that the model lacks is harmless, and lets one config serve many
    // models.
    if (matchesOp || (!constraint.isPin && isKnownOpType(constraint)))
      return success();
    // A constraint on an op that simplification has removed is met.
    if (!matchesConstant && constraint.matchesSourceOf(
                                model.subgraphs.inFileOrder().front()->getParentOfType<ModuleOp>()))
      return success();
    return emitError(UnknownLoc::get(context()))
           << constraint.origin << " matches "
           << (matchesConstant ? "only ops that expand constants, which go where their readers go; "
                                 "name the readers"
                               : "no op; " + hint(constraint));
  }

  bool isKnownOpType(const Constraint &constraint) const {
    return constraint.op && !constraint.name && !constraint.subgraph &&
           llvm::is_contained(tfl::builtinNames(*context()), tfl::builtinSpelling(*constraint.op));
  }

  std::string hint(const Constraint &constraint) const {
    if (constraint.name)
      return "an op's name is that of its first output, as --report lists it";
    llvm::SetVector<StringRef> present;
    for (func::FuncOp function : model.subgraphs.inFileOrder()) {
      if (!constraint.op)
        present.insert(tfl::subgraphName(function));
      for (tfl::Operator op : function.getOps<tfl::Operator>())
        if (constraint.op)
          present.insert(tfl::displayKind(op));
    }
    std::string word = constraint.op.value_or(constraint.subgraph.value_or(Pattern()).text().str());
    return suggest(word, present.getArrayRef());
  }

  /// Propagates exclusions along ties. The solver would enforce them too, but could not explain
  /// why.
  LogicalResult followTies() {
    if (problem.ties.empty())
      return success();
    // For each node, the nodes that lose a device whenever it does, with the tie's `exceptOnHost`.
    std::vector<SmallVector<std::pair<int, bool>, 2>> dependents(problem.nodes.size());
    for (const solver::Tie &tie : problem.ties) {
      dependents[tie.follower].emplace_back(tie.leader, tie.exceptOnHost);
      if (!tie.exceptOnHost)
        dependents[tie.leader].emplace_back(tie.follower, false);
    }
    for (int device = 0; device < system.deviceCount(); ++device) {
      std::vector<std::pair<int, int>> pending;
      for (int node = 0; node < problem.nodeCount(); ++node)
        if (!dependents[node].empty() && !mayRunOn(node, device))
          pending.emplace_back(node, node);
      for (size_t next = 0; next < pending.size(); ++next)
        for (auto [node, cause] = pending[next];
             auto [dependent, exceptOnHost] : dependents[node]) {
          if ((exceptOnHost && device == problem.host) || !mayRunOn(dependent, device))
            continue;
          if (failed(exclude(dependent, device,
                             "it must share a device with " + describe(cause) + " (" +
                                 whyNot(cause, device) + ")")))
            return failure();
          pending.emplace_back(dependent, cause);
        }
    }
    return success();
  }

  ModelProblem &model;
  solver::Problem &problem;
  Implementations &implementations;
  const System &system;
};

} // namespace

LogicalResult addExclusions(ModelProblem &model, Implementations &implementations,
                            const System &system) {
  return Excluder(model, implementations, system).run();
}

} // namespace tac
