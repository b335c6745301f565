#include "transforms/placement/RewriteCandidates.h"

using namespace mlir;

namespace tac {

RewriteCandidates::RewriteCandidates(const ModelProblem &model, const PlacementSettings &settings)
    : model(model), settings(settings), legality(settings, &model.subgraphs),
      costedRewrites(model.ops.size()), rewrites(model.ops.size()) {
  legality.deferNeighbourRules();
  for (int node = 0; node < model.problem.nodeCount(); ++node) {
    for (const solver::Choice &choice : model.problem.nodes[node].choices)
      if (choice.rewrite != 0 && !llvm::is_contained(rewrites[node], choice.rewrite))
        rewrites[node].push_back(choice.rewrite);
    if (!rewrites[node].empty())
      costedRewrites[node] = tfl::costedRewritesOf(model.ops[node]);
    for (int rewrite : rewrites[node])
      if (DenseI32ArrayAttr group = rewriteOf({node, rewrite}).group)
        groups[group[0]].push_back({node, rewrite});
  }
}

int RewriteCandidates::deviceOf(solver::Use use) const {
  SmallVector<StringRef> names = settings.system.deviceNames();
  return static_cast<int>(llvm::find(names, rewriteOf(use).device.getValue()) - names.begin());
}

SmallVector<solver::Use, 1> RewriteCandidates::groupOf(solver::Use use) const {
  DenseI32ArrayAttr group = use.rewrite == 0 ? nullptr : rewriteOf(use).group;
  return group ? groups.at(group[0]) : SmallVector<solver::Use, 1>{use};
}

DetachedRewrite *RewriteCandidates::build(solver::Use use) {
  if (auto found = built.find({use.node, use.rewrite}); found != built.end())
    return found->second.first.get();
  SmallVector<solver::Use, 1> group = groupOf(use);
  auto ops = llvm::map_to_vector(
      group, [&](solver::Use member) { return cast<tfl::Operator>(model.ops[member.node]); });
  int device = deviceOf(use);
  std::shared_ptr<DetachedRewrite> rewrite;
  for (const EnabledRewrite &allowed : settings.rewrites[device])
    if (rewriteOf(use).rewrite == allowed.rewrite->name)
      if (auto restated = legality.rewriteForDevice(device, *allowed.rewrite, ops))
        rewrite = std::make_shared<DetachedRewrite>(std::move(restated));
  if (!rewrite && !stale)
    stale = use;
  for (auto [position, member] : llvm::enumerate(group))
    built[{member.node, member.rewrite}] = {rewrite, position};
  return rewrite.get();
}

SmallVector<tfl::Operator, 2> RewriteCandidates::opsOf(solver::Use use) const {
  if (use.rewrite == 0)
    return {cast<tfl::Operator>(model.ops[use.node])};
  const auto &[rewrite, position] = built.at({use.node, use.rewrite});
  return rewrite ? llvm::to_vector<2>(rewrite->newOps(position)) : SmallVector<tfl::Operator, 2>();
}

LogicalResult RewriteCandidates::reportStaleRewrite() const {
  if (!stale)
    return success();
  return model.ops[stale->node]->emitError()
         << "the rewrite " << rewriteOf(*stale).rewrite << " no longer applies; run "
         << "tac-annotate again, or pass --disable-rewrite";
}

} // namespace tac
