#include "compat/Passes.h"
#include "transforms/partition/Outliner.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"

using namespace mlir;

namespace tac::compat {

#define GEN_PASS_DEF_RAISETARGETSUBGRAPHS
#include "compat/Passes.h.inc"

namespace {

constexpr StringLiteral kFingerprint = "tac.custom_options_fingerprint";
constexpr StringLiteral kCompilerVersion = "tac.delegate_compiler_version";

/// The device, the inference type and the fingerprint. With no device, an op is not raised.
using Key = std::tuple<Attribute, Attribute, Attribute>;

struct Group {
  Cluster ops;
  bool isRaised;
  /// The groups that must run before it.
  llvm::SmallDenseSet<size_t, 4> needs;
};

bool isConstantOp(Operation *op) { return tfl::isSource(op) || tfl::expandsConstant(op); }

bool keepsItsOrder(Operation *op) {
  return !isMemoryEffectFree(op) || llvm::any_of(op->getOperands(), tfl::isVariable) ||
         tfl::controlId(op) || !tfl::controlPredecessors(op).empty();
}

/// Visits the ops of `block` that define operands of `op` or of the ops in its regions.
void forEachProducer(Operation *op, Block &block, function_ref<void(Operation *)> visit) {
  op->walk([&](Operation *user) {
    for (Value operand : user->getOperands())
      if (Operation *producer = operand.getDefiningOp(); producer && producer->getBlock() == &block)
        visit(producer);
  });
}

/// Moves `group` after all groups in `needs`. Returns false if that would create a cycle.
bool delay(size_t group, const llvm::SmallDenseSet<size_t, 4> &needs, ArrayRef<Group> groups,
           SmallVectorImpl<size_t> &order) {
  auto later = llvm::make_range(llvm::find(order, group), order.end());
  auto isNeeded = [&](size_t other) { return other != group && needs.contains(other); };
  if (llvm::none_of(later, isNeeded))
    return true;
  llvm::SmallSetVector<size_t, 8> followers;
  SmallVector<size_t> others;
  for (size_t other : later) {
    if (other == group ||
        llvm::any_of(groups[other].needs, [&](size_t need) { return followers.contains(need); }))
      followers.insert(other);
    else
      others.push_back(other);
  }
  if (llvm::any_of(followers, isNeeded))
    return false;
  llvm::copy(followers, llvm::copy(others, later.begin()));
  return true;
}

/// Clusters the ops greedily: each joins the latest group with its key, unless that would create a
/// cycle between groups. Returns the groups in topological order.
SmallVector<Group, 0> groupsOf(Block &block, function_ref<Key(Operation *)> keyOf) {
  SmallVector<Group, 0> groups;
  SmallVector<size_t> order;
  llvm::DenseMap<Operation *, size_t> groupOf;
  llvm::DenseMap<Key, size_t> latest;
  Operation *lastOrdered = nullptr;
  for (Operation &op : block.without_terminator()) {
    if (isConstantOp(&op))
      continue;
    llvm::SmallDenseSet<size_t, 4> needs;
    auto follow = [&](Operation *earlier) {
      if (auto found = groupOf.find(earlier); found != groupOf.end())
        needs.insert(found->second);
    };
    forEachProducer(&op, block, follow);
    if (keepsItsOrder(&op))
      follow(std::exchange(lastOrdered, &op));
    Key key = keyOf(&op);
    bool isRaised = std::get<0>(key) != nullptr;
    auto [entry, isNew] = latest.try_emplace(key);
    if (isNew || !isRaised || !delay(entry->second, needs, groups, order)) {
      entry->second = groups.size();
      order.push_back(groups.size());
      groups.push_back({{}, isRaised, {}});
    }
    groups[entry->second].ops.push_back(&op);
    groups[entry->second].needs.insert_range(needs);
    groupOf[&op] = entry->second;
  }
  return llvm::map_to_vector<0>(order, [&](size_t group) { return std::move(groups[group]); });
}

/// Reorders the block so that each group is contiguous. Constants go before their first user.
void arrange(Block &block, ArrayRef<Group> groups) {
  Cluster order;
  for (const Group &group : groups)
    llvm::append_range(order, group.ops);
  if (llvm::is_sorted(order, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); }))
    return;
  llvm::DenseSet<Operation *> placed;
  std::function<void(Operation *)> place = [&](Operation *op) {
    if (!placed.insert(op).second)
      return;
    forEachProducer(op, block, place);
    op->moveBefore(block.getTerminator());
  };
  llvm::for_each(order, place);
}

class RaiseTargetSubgraphs : public impl::RaiseTargetSubgraphsBase<RaiseTargetSubgraphs> {
public:
  using RaiseTargetSubgraphsBase::RaiseTargetSubgraphsBase;

private:
  LogicalResult run(ModuleOp module) override {
    Outliner outliner(module);
    for (func::FuncOp function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (!tfl::isPartition(function))
        for (Block &block : function)
          raise(block, skipRaiseCpuOps, outliner);
    return success();
  }

  bool isOnHost(Operation *op) const {
    return !tfl::deviceOf(op) || tfl::deviceOf(op) == system().devices[system().host].name;
  }

  void raise(Block &block, bool skipsHost, Outliner &outliner) {
    SmallVector<Group, 0> groups = groupsOf(block, [&](Operation *op) -> Key {
      if (!isPlaceable(op) || (skipsHost && isOnHost(op)))
        return {};
      return {tfl::deviceOf(op), ignoreInferenceType ? nullptr : op->getAttr(tfl::kInferenceType),
              op->getAttr(kFingerprint)};
    });
    arrange(block, groups);
    SmallVector<Cluster, 0> clusters;
    for (const Group &group : groups)
      if (group.isRaised)
        clusters.push_back(group.ops);
    for (auto [cluster, call] : llvm::zip_equal(clusters, outliner.outline(clusters)))
      for (Operation *op : cluster)
        for (StringRef name : {kFingerprint, kCompilerVersion})
          if (Attribute value = op->getAttr(name))
            outliner.calleeOf(call)->setAttr(name, value);

    // Raise the regions of host ops too, since only the host can call other devices. Host ops in
    // those regions stay inline.
    for (const Group &group : groups)
      for (Operation *op :
           llvm::make_filter_range(group.ops, [&](Operation *o) { return isOnHost(o); }))
        for (Region &region : op->getRegions())
          for (Block &inner : region)
            raise(inner, /*skipsHost=*/true, outliner);
  }
};

} // namespace

} // namespace tac::compat
