// Turns the offers of annotation into choices, and the chosen ones into ops.
#include "transforms/placement/RewriteCandidates.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "transforms/placement/BodyRules.h"
#include "transforms/placement/FirstRefusal.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tac {

/// By the group's number: its nodes, in their order.
using Groups = llvm::MapVector<int32_t, SmallVector<int, 4>>;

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
  solver::Problem &problem = model.problem;
  SmallVector<std::pair<int, SmallVector<tfl::CostedRewrite, 0>>, 0> offered;
  Groups groups;
  for (const solver::Sequence &sequence : problem.sequences)
    for (int node : sequence.nodes)
      if (auto costedRewrites = tfl::costedRewritesOf(model.ops[node]); !costedRewrites.empty())
        offered.emplace_back(node, std::move(costedRewrites));
  for (const auto &[node, costedRewrites] : offered)
    for (const tfl::CostedRewrite &candidate : costedRewrites) {
      if (!isWellFormed(candidate, model.ops[node], system))
        return model.ops[node]->emitError()
               << tfl::kCostedRewrites << " is not for this config; run "
               << "tac-annotate again";
      if (candidate.group)
        groups[candidate.group[0]].push_back(node);
    }

  SmallVector<StringRef> names = system.deviceNames();
  for (const auto &[node, costedRewrites] : offered)
    for (auto [index, candidate] : llvm::enumerate(costedRewrites)) {
      // A device may stop before the last op of a group.
      if (candidate.group && std::ssize(groups[candidate.group[0]]) != candidate.group[1])
        continue;
      problem.nodes[node].choices.push_back(
          {.device =
               static_cast<int>(llvm::find(names, candidate.device.getValue()) - names.begin()),
           .cost = toTicks(candidate.costUs.getValueAsDouble()),
           .rewrite = static_cast<int>(index) + 1,
           .ops = static_cast<int>(candidate.ops.size()),
           .isJoint = static_cast<bool>(candidate.group)});
    }
  llvm::DenseSet<std::pair<int, int>> joined;
  for (const auto &[number, nodes] : groups)
    for (auto [first, second] : llvm::zip(nodes, llvm::drop_begin(nodes)))
      if (joined.insert({first, second}).second)
        problem.joints.push_back({first, second});
  return success();
}

tfl::CostedRewrite rewriteFor(const ModelProblem &model, int node, const solver::Choice &choice) {
  return tfl::costedRewritesOf(model.ops[node])[choice.rewrite - 1];
}

namespace {

class Applier {
public:
  Applier(ModelProblem &model, const PlacementSettings &settings)
      : model(model), settings(settings), candidates(model, settings),
        legalizer(candidates.legalizer()) {}

  /// Every rewrite is built on the unchanged module, as it was when it was priced.
  LogicalResult apply(ArrayRef<solver::Use> chosen) {
    auto firsts = llvm::filter_to_vector(chosen, [&](solver::Use use) {
      return candidates.groupOf(use).front() == use && candidates.build(use);
    });
    if (failed(candidates.reportStaleRewrite()))
      return failure();
    SmallVector<std::unique_ptr<Restatement>> restatements;
    for (solver::Use first : firsts)
      restatements.push_back(std::move(*candidates.build(first)).attach());
    for (auto [index, value] : llvm::enumerate(model.values))
      tensors[value] = index;
    for (auto [first, restated] : llvm::zip_equal(firsts, restatements))
      commit(candidates.groupOf(first), *restated);
    return success();
  }

  /// Makes the reasons on the ops true of the module as it now is.
  void updateAnnotations() {
    for (tfl::Operator op : added)
      legalizer.record(
          op, llvm::map_to_vector(llvm::seq(settings.system.deviceCount()),
                                  [&](int device) { return legalizer.whyNot(op, device); }));
    for (auto [node, device] : model.sensitive)
      if (auto op = cast_or_null<tfl::Operator>(model.ops[node]);
          op && !isInsideKernel(op->getParentOfType<func::FuncOp>(), device, model.subgraphs,
                                settings.system))
        updateReason(op, device);
    for (int device = 0; device < settings.system.deviceCount(); ++device)
      for (func::FuncOp function : model.subgraphs.inFileOrder())
        forEachStoppedOp(function, device, legalizer, model.subgraphs, settings,
                         [&](tfl::Operator op, const Refusal &refusal) {
                           if (!tfl::reasonOf(op, legalizer.nameOf(device, op.getContext())))
                             setReason(op, device, refusal);
                         });
  }

private:
  void commit(ArrayRef<solver::Use> group, Restatement &restated) {
    restated.recordOrigin();
    for (auto [position, use] : llvm::enumerate(group)) {
      model.nodes.erase(std::exchange(model.ops[use.node], nullptr));
      for (tfl::Operator op : restated.newOps(position)) {
        added.push_back(op);
        if (!tfl::expandsConstant(op))
          model.replacements[use.node].push_back(op);
      }
    }
    restated.commit([&](Value old, Value replacement) {
      if (auto tensor = tensors.find(old); tensor != tensors.end()) {
        model.values[tensor->second] = replacement;
        tensors.erase(tensor);
      }
    });
    for (solver::Use use : group)
      for (Operation *op : model.replacements[use.node])
        model.nodes[op] = use.node;
  }

  void updateReason(tfl::Operator op, int device) const {
    std::optional<Refusal> refusal = legalizer.whyNot(op, device);
    if (refusal ||
        acceptsAll(device, bodiesRunOn(device, op, model.subgraphs, settings), legalizer))
      setReason(op, device, refusal);
  }

  void setReason(tfl::Operator op, int device, const std::optional<Refusal> &refusal) const {
    SmallVector<std::optional<Refusal>, 4> refusals(settings.system.devices.size());
    for (int other = 0; other < settings.system.deviceCount(); ++other)
      if (StringAttr reason = tfl::reasonOf(op, legalizer.nameOf(other, op.getContext())))
        refusals[other] = {"", reason.str()};
    refusals[device] = refusal;
    legalizer.record(op, refusals);
  }

  ModelProblem &model;
  const PlacementSettings &settings;
  RewriteCandidates candidates;
  const Legalizer &legalizer;
  llvm::DenseMap<Value, size_t> tensors;
  SmallVector<tfl::Operator> added;
};

} // namespace

LogicalResult applyRewrites(ModelProblem &model, const solver::Assignment &choices,
                            const PlacementSettings &settings) {
  SmallVector<solver::Use> chosen;
  for (int node = 0; node < model.problem.nodeCount(); ++node)
    if (int rewrite = model.problem.nodes[node].choices[choices[node]].rewrite; rewrite != 0)
      chosen.push_back({node, rewrite});
  auto stops = [](const Device &device) { return device.target.stopsAtFirstRefusal; };
  if (chosen.empty() && llvm::none_of(settings.system.devices, stops))
    return success();
  Applier applier(model, settings);
  if (failed(applier.apply(chosen)))
    return failure();
  applier.updateAnnotations();
  return success();
}

} // namespace tac
