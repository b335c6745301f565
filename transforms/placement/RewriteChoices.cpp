// Adds the solver's choices for rewrites: one for each costed rewrite, and one that removes each op
// of a body whose callers are all decomposed.
#include "transforms/placement/Problem.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tac {

static bool isWellFormed(const tfl::CostedRewrite &candidate, Operation *op, const System &system) {
  auto isOperand = [&](int32_t position) {
    return static_cast<unsigned>(position) < op->getNumOperands();
  };
  return candidate.device &&
         llvm::is_contained(system.deviceNames(), candidate.device.getValue()) &&
         candidate.rewrite && candidate.ops && !candidate.ops.empty() && candidate.costUs &&
         candidate.costUs.getValueAsDouble() >= 0 &&
         (!candidate.group || candidate.group.size() == 2) &&
         llvm::all_of(candidate.ops, llvm::IsaPred<StringAttr>) &&
         (!candidate.unread || llvm::all_of(candidate.unread.asArrayRef(), isOperand));
}

LogicalResult addRewriteChoices(ModelProblem &model, const System &system) {
  std::vector<SmallVector<tfl::CostedRewrite, 0>> rewrites(model.variants.size());
  for (auto [op, own] : llvm::zip(model.ops, rewrites)) {
    own = tfl::costedRewritesOf(op);
    if (!llvm::all_of(own, [&](const auto &rewrite) { return isWellFormed(rewrite, op, system); }))
      return op->emitError() << tfl::kCostedRewrites
                             << " is not for this config; run tac-annotate again";
  }
  addRewriteChoices(model, system, kAsWritten, rewrites);
  return success();
}

void addRewriteChoices(ModelProblem &model, const System &system, Format format,
                       ArrayRef<SmallVector<tfl::CostedRewrite, 0>> rewrites) {
  llvm::DenseMap<int, int> groupSizes;
  for (ArrayRef<tfl::CostedRewrite> own : rewrites)
    for (const tfl::CostedRewrite &rewrite : own)
      if (rewrite.group)
        ++groupSizes[rewrite.group[0]];

  SmallVector<StringRef> names = system.deviceNames();
  llvm::DenseSet<std::pair<int, int>> joined;
  for (auto [index, own] : llvm::enumerate(rewrites))
    for (const tfl::CostedRewrite &rewrite : own) {
      // Skip incomplete groups: `stops_at_first_refusal` may block the device partway through one.
      if (rewrite.group && groupSizes[rewrite.group[0]] != rewrite.group[1])
        continue;
      solver::Use use{static_cast<int>(index), static_cast<int>(model.variants[index].size())};
      model.variants[index].push_back({format, rewrite});
      model.problem.nodes[index].choices.push_back(
          {.device = static_cast<int>(llvm::find(names, rewrite.device.getValue()) - names.begin()),
           .cost = toTicks(rewrite.costUs.getValueAsDouble()),
           .format = format,
           .variant = use.variant,
           .ops = static_cast<int>(rewrite.ops.size()),
           .isJoint = static_cast<bool>(rewrite.group),
           .isRewrite = true});
      if (!rewrite.group)
        continue;
      auto &group = model.groups[{format, rewrite.group[0]}];
      if (!group.empty() && joined.insert({group.back().node, use.node}).second)
        model.problem.joints.push_back({group.back().node, use.node});
      group.push_back(use);
    }
}

/// Returns the conditions under which the body is unused, because each caller is decomposed on the
/// device or is itself removed. Returns nullopt if some caller has no such choice.
static std::optional<solver::Conditions> conditionsToRemove(const ModelProblem &model,
                                                            func::FuncOp body, int device) {
  solver::Conditions conditions;
  for (Operation *caller : model.subgraphs.callersOf(body)) {
    auto node = model.nodes.find(caller);
    if (node == model.nodes.end())
      return std::nullopt;
    const solver::Choice *cheapest = nullptr;
    for (const solver::Choice &choice : model.problem.nodes[node->second].choices)
      if (choice.isRewrite && choice.device == device &&
          (!cheapest || choice.cost < cheapest->cost))
        cheapest = &choice;
    if (!cheapest)
      return std::nullopt;
    conditions.push_back({.node = node->second, .variant = cheapest->variant, .device = device});
  }
  return conditions;
}

void addRemovalChoices(ModelProblem &model) {
  for (func::FuncOp body : model.subgraphs.callersFirst()) {
    if (model.subgraphs.isEntry(body) || model.subgraphs.callersOf(body).empty())
      continue;
    // On its caller's device, a removed op starts no partition and needs no move.
    for (int device = 0; device < model.problem.deviceCount(); ++device) {
      std::optional<solver::Conditions> conditions = conditionsToRemove(model, body, device);
      if (!conditions)
        continue;
      for (tfl::Operator op : body.getOps<tfl::Operator>()) {
        auto node = model.nodes.find(op);
        if (node == model.nodes.end())
          continue;
        SmallVector<Variant, 1> &variants = model.variants[node->second];
        if (!variants.back().isRemoved)
          variants.push_back({.isRemoved = true});
        solver::Choice choice{.device = device,
                              .variant = static_cast<int>(variants.size()) - 1,
                              .ops = 0,
                              .isRewrite = true};
        model.problem.setConditions(choice, *conditions);
        model.problem.nodes[node->second].choices.push_back(choice);
      }
    }
  }
}

} // namespace tac
