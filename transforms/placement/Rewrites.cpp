// Turns the offers of annotation into choices, and the chosen ones into ops.
#include "transforms/placement/Judge.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace tac {

/// By the group's number: its nodes, in their order.
using Groups = llvm::MapVector<int32_t, SmallVector<int, 4>>;

static bool isWellFormed(const tfl::Offer &offer, const System &system) {
  return offer.device && llvm::is_contained(system.deviceNames(), offer.device.getValue()) &&
         offer.rewrite && offer.ops && !offer.ops.empty() && offer.costUs &&
         offer.costUs.getValueAsDouble() >= 0 && (!offer.group || offer.group.size() == 2);
}

LogicalResult addRewriteChoices(ModelProblem &model, const System &system) {
  solver::Problem &problem = model.problem;
  SmallVector<std::pair<int, SmallVector<tfl::Offer, 0>>, 0> offered;
  Groups groups;
  for (const solver::Sequence &sequence : problem.sequences)
    for (int node : sequence.nodes)
      if (auto offers = tfl::offersOf(model.ops[node]); !offers.empty())
        offered.emplace_back(node, std::move(offers));
  for (const auto &[node, offers] : offered)
    for (const tfl::Offer &offer : offers) {
      if (!isWellFormed(offer, system))
        return model.ops[node]->emitError() << tfl::kOffers << " is not for this config; run "
                                            << "tac-annotate again";
      if (offer.group)
        groups[offer.group[0]].push_back(node);
    }

  SmallVector<StringRef> names = system.deviceNames();
  for (const auto &[node, offers] : offered)
    for (auto [index, offer] : llvm::enumerate(offers)) {
      // A device may stop before the last op of a group.
      if (offer.group && std::ssize(groups[offer.group[0]]) != offer.group[1])
        continue;
      problem.nodes[node].choices.push_back(
          {.device = static_cast<int>(llvm::find(names, offer.device.getValue()) - names.begin()),
           .cost = toTicks(offer.costUs.getValueAsDouble()),
           .rewrite = static_cast<int>(index) + 1,
           .ops = static_cast<int>(offer.ops.size()),
           .isJoint = static_cast<bool>(offer.group)});
    }
  llvm::DenseSet<std::pair<int, int>> joined;
  for (const auto &[number, nodes] : groups)
    for (auto [first, second] : llvm::zip(nodes, llvm::drop_begin(nodes)))
      if (joined.insert({first, second}).second)
        problem.joints.push_back({first, second});
  return success();
}

tfl::Offer offerFor(const ModelProblem &model, int node, const solver::Choice &choice) {
  return tfl::offersOf(model.ops[node])[choice.rewrite - 1];
}

namespace {

class Applier {
public:
  Applier(ModelProblem &model, const PlacementSettings &settings)
      : model(model), settings(settings), judge(settings, &model.subgraphs) {
    for (auto [index, value] : llvm::enumerate(model.values))
      tensors[value] = index;
  }

  LogicalResult apply(ArrayRef<int> nodes, const solver::Choice &choice) {
    StringAttr name = offerFor(model, nodes.front(), choice).rewrite;
    auto ops = llvm::map_to_vector(nodes, [&](int n) { return cast<tfl::Operator>(model.ops[n]); });
    std::unique_ptr<Restatement> restated;
    for (const RewriteChoice &allowed : settings.rewrites[choice.device])
      if (name == allowed.rewrite->name)
        restated = judge.restateFor(choice.device, *allowed.rewrite, ops);
    if (!restated)
      return ops.front().emitError() << "the rewrite " << name << " no longer applies; run "
                                     << "tac-annotate again, or pass --disable-rewrite";

    restated->recordOrigin();
    SmallVector<tfl::Operator> added;
    for (auto [position, node] : llvm::enumerate(nodes)) {
      model.nodes.erase(ops[position]);
      model.ops[node] = nullptr;
      for (tfl::Operator op : restated->newOps(position)) {
        added.push_back(op);
        if (!tfl::expandsConstant(op))
          model.replacements[node].push_back(op);
      }
    }
    restated->commit([&](Value old, Value replacement) {
      if (auto tensor = tensors.find(old); tensor != tensors.end()) {
        model.values[tensor->second] = replacement;
        tensors.erase(tensor);
      }
    });
    for (int node : nodes)
      for (Operation *op : model.replacements[node])
        model.nodes[op] = node;
    for (tfl::Operator op : added)
      judge.record(op, llvm::map_to_vector(llvm::seq(settings.system.deviceCount()),
                                           [&](int device) { return judge.whyNot(op, device); }));
    return success();
  }

private:
  ModelProblem &model;
  const PlacementSettings &settings;
  Judge judge;
  llvm::DenseMap<Value, size_t> tensors;
};

} // namespace

LogicalResult applyRewrites(ModelProblem &model, const solver::Assignment &choices,
                            const PlacementSettings &settings) {
  auto choiceOf = [&](int node) { return model.problem.nodes[node].choices[choices[node]]; };
  Groups groups;
  for (int node = 0; node < model.problem.nodeCount(); ++node)
    if (choiceOf(node).rewrite != 0) {
      DenseI32ArrayAttr group = offerFor(model, node, choiceOf(node)).group;
      groups[group ? group[0] : -1 - node].push_back(node);
    }
  if (groups.empty())
    return success();
  Applier applier(model, settings);
  for (const auto &[number, nodes] : groups)
    if (failed(applier.apply(nodes, choiceOf(nodes.front()))))
      return failure();
  return success();
}

} // namespace tac
