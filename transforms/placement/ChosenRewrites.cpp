// Puts the ops of the rewrites that the solver has chosen into the module.
#include "transforms/placement/Implementations.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "transforms/placement/BodyRules.h"
#include "transforms/placement/FirstRefusal.h"

using namespace mlir;

namespace tac {

namespace {

class Applier {
public:
  Applier(ModelProblem &model, const PlacementSettings &settings)
      : model(model), settings(settings), implementations(model, settings),
        legalizer(implementations.legalizer()) {}

  /// Builds all rewrites before committing any, so that each sees the module that it was costed on.
  LogicalResult apply(ArrayRef<solver::Use> chosen) {
    auto firsts = llvm::filter_to_vector(chosen, [&](solver::Use use) {
      return implementations.groupOf(use).front() == use && implementations.build(use);
    });
    if (failed(implementations.reportStaleRewrite()))
      return failure();
    SmallVector<std::unique_ptr<Restatement>> restatements;
    for (solver::Use first : firsts)
      restatements.push_back(std::move(*implementations.build(first)).attach());
    for (auto [index, value] : llvm::enumerate(model.values))
      tensors[value] = index;
    for (auto [first, restated] : llvm::zip_equal(firsts, restatements))
      commit(implementations.groupOf(first), *restated);
    return success();
  }

  /// Updates the legality annotations to match the rewritten module.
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
  Implementations implementations;
  const Legalizer &legalizer;
  llvm::DenseMap<Value, size_t> tensors;
  SmallVector<tfl::Operator> added;
};

} // namespace

LogicalResult applyRewrites(ModelProblem &model, const solver::Assignment &choices,
                            const PlacementSettings &settings) {
  SmallVector<solver::Use> chosen;
  for (int node = 0; node < model.problem.nodeCount(); ++node)
    if (int variant = model.problem.nodes[node].choices[choices[node]].variant; variant != 0)
      chosen.push_back({node, variant});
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
