#include "transforms/placement/Implementations.h"

#include "transforms/placement/FormatAlternatives.h"

using namespace mlir;

namespace tac {

Implementations::Implementations(const ModelProblem &model, const PlacementSettings &settings)
    : model(model), settings(settings), legality(settings, &model.subgraphs) {
  legality.deferNeighbourRules();
}

SmallVector<int, 2> Implementations::rewritesOf(int node) const {
  return llvm::filter_to_vector<2>(variantsOf(node), [&](int variant) {
    return model.variants[node][variant].format == kAsWritten && rewriteOf({node, variant}).rewrite;
  });
}

tfl::Operator Implementations::inFormat(solver::Use use) const {
  Format format = model.variants[use.node][use.variant].format;
  Operation *op = model.ops[use.node];
  return format == kAsWritten ? cast<tfl::Operator>(op) : model.formats->find(op, format)->copy;
}

int Implementations::deviceOf(solver::Use use) const {
  SmallVector<StringRef> names = settings.system.deviceNames();
  return static_cast<int>(llvm::find(names, rewriteOf(use).device.getValue()) - names.begin());
}

SmallVector<solver::Use, 1> Implementations::groupOf(solver::Use use) const {
  DenseI32ArrayAttr group = rewriteOf(use).group;
  return group ? model.groups.at({model.variants[use.node][use.variant].format, group[0]})
               : SmallVector<solver::Use, 1>{use};
}

DetachedRewrite *Implementations::build(solver::Use use) {
  if (auto found = built.find({use.node, use.variant}); found != built.end())
    return found->second.first.get();
  SmallVector<solver::Use, 1> group = groupOf(use);
  auto ops = llvm::map_to_vector(group, [&](solver::Use member) { return inFormat(member); });
  int device = deviceOf(use);
  std::shared_ptr<DetachedRewrite> rewrite;
  for (const EnabledRewrite &allowed : settings.rewrites[device])
    if (rewriteOf(use).rewrite == allowed.rewrite->name)
      if (auto restated = legality.rewriteForDevice(device, *allowed.rewrite, ops))
        rewrite = std::make_shared<DetachedRewrite>(std::move(restated));
  if (!rewrite && !stale)
    stale = use;
  for (auto [position, member] : llvm::enumerate(group))
    built[{member.node, member.variant}] = {rewrite, position};
  return rewrite.get();
}

SmallVector<tfl::Operator, 2> Implementations::opsOf(solver::Use use) const {
  if (model.variants[use.node][use.variant].isRemoved)
    return {};
  if (!rewriteOf(use).rewrite)
    return {inFormat(use)};
  const auto &[rewrite, position] = built.at({use.node, use.variant});
  return rewrite ? llvm::to_vector<2>(rewrite->newOps(position)) : SmallVector<tfl::Operator, 2>();
}

LogicalResult Implementations::reportStaleRewrite() const {
  if (!stale)
    return success();
  return model.ops[stale->node]->emitError()
         << "the rewrite " << rewriteOf(*stale).rewrite << " no longer applies; run "
         << "tac-annotate again, or pass --disable-rewrite";
}

} // namespace tac
