#include "transforms/placement/RewriteEnumerator.h"

#include "dialect/Constants.h"
#include "dialect/ops/ControlFlow.h"
#include "transforms/placement/Preview.h"

using namespace mlir;

namespace tac {

/// The solver needs an op to place for each old op, with no tensor between ops but the source's.
static bool keepsDataflow(Restatement &restated) {
  llvm::SmallPtrSet<Value, 8> known;
  for (tfl::Operator old : restated.oldOps())
    known.insert_range(old->getOperands());
  auto isKnown = [&](Value tensor) {
    return tensor.getParentBlock() == &restated.newBlock() || known.contains(tensor) ||
           tfl::isConstant(tensor);
  };
  return llvm::all_of(llvm::seq(restated.oldOps().size()), [&](size_t position) {
    return llvm::none_of(restated.newResults(position), tfl::isConstant) &&
           !restated.newOps(position).empty() &&
           llvm::all_of(restated.newOps(position),
                        [&](tfl::Operator op) { return llvm::all_of(op->getOperands(), isKnown); });
  });
}

static DenseI32ArrayAttr unreadOperands(tfl::Operator old, const DetachedRewrite &rewrite) {
  SmallVector<int32_t> positions;
  for (auto [position, operand] : llvm::enumerate(old->getOperands()))
    if (!rewrite.reads(operand) && !tfl::isConstant(operand) &&
        !llvm::is_contained(rewrite.oldOps(), operand.getDefiningOp<tfl::Operator>()))
      positions.push_back(static_cast<int32_t>(position));
  return positions.empty() ? nullptr : DenseI32ArrayAttr::get(old.getContext(), positions);
}

std::optional<solver::Cost> RewriteEnumerator::costOf(ArrayRef<tfl::Operator> ops,
                                                      int device) const {
  solver::Cost sum = 0;
  for (tfl::Operator op : ops) {
    std::optional<double> microseconds =
        llvm::expectedToOptional(settings.system.devices[device].costs.microseconds(op));
    if (!microseconds)
      return std::nullopt;
    sum = solver::add(sum, toTicks(*microseconds));
  }
  return sum;
}

SmallVector<tfl::CostedRewrite, 1> RewriteEnumerator::costRewrite(const EnabledRewrite &choice,
                                                                  ArrayRef<tfl::Operator> ops,
                                                                  int device, bool isNeeded) {
  std::unique_ptr<Restatement> restated = legalizer.rewriteForDevice(device, *choice.rewrite, ops);
  if (!restated || !keepsDataflow(*restated))
    return {};
  DetachedRewrite rewrite(std::move(restated));
  Builder builder(tfl::Operator(ops.front()).getContext());
  SmallVector<tfl::CostedRewrite, 1> costedRewrites;
  solver::Cost total = 0;
  auto unread = llvm::map_to_vector(ops, [&](auto old) { return unreadOperands(old, rewrite); });
  solver::Cost before = costOf(ops, device).value_or(0);
  Preview preview(rewrite);
  for (size_t position = 0; position < ops.size(); ++position) {
    ArrayRef<tfl::Operator> newOps = rewrite.newOps(position);
    std::optional<solver::Cost> cost = costOf(newOps, device);
    if (!cost)
      return {};
    total = solver::add(total, *cost);
    costedRewrites.push_back(
        {.device = legalizer.nameOf(device, builder.getContext()),
         .rewrite = builder.getStringAttr(choice.rewrite->name),
         .ops = builder.getStrArrayAttr(llvm::map_to_vector(newOps, tfl::displayKind)),
         .costUs = builder.getF64FloatAttr(toMicroseconds(*cost)),
         .unread = unread[position]});
  }
  // No cost model is exact enough to change a model for less than a tenth of an op.
  if (!isNeeded && total >= before - (before / 10))
    return {};
  return costedRewrites;
}

SmallVector<tfl::CostedRewrite, 1> RewriteEnumerator::recallOrCost(const EnabledRewrite &choice,
                                                                   ArrayRef<tfl::Operator> ops,
                                                                   int device, bool isNeeded) {
  if (!settings.trials)
    return costRewrite(choice, ops, device, isNeeded);
  auto &known = settings.trials->known;
  std::tuple<Operation *, int, const Rewrite *, int> key{ops.front(), device, choice.rewrite,
                                                         isNeeded};
  if (settings.lifted.empty()) {
    RewriteTrials::Trial &trial = known[key];
    trial.refused = legalizer.refusedDuring(
        [&] { trial.costedRewrites = costRewrite(choice, ops, device, isNeeded); });
    return trial.costedRewrites;
  }
  auto isLifted = [&](std::pair<int, StringRef> refused) {
    return llvm::any_of(settings.lifted, [&](const auto &own) {
      return own.first == refused.first && own.second == refused.second;
    });
  };
  auto trial = known.find(key);
  return trial != known.end() && llvm::none_of(trial->second.refused, isLifted)
             ? trial->second.costedRewrites
             : costRewrite(choice, ops, device, isNeeded);
}

void RewriteEnumerator::joinInGroup(MutableArrayRef<tfl::CostedRewrite> members) {
  auto group = DenseI32ArrayAttr::get(members.front().device.getContext(),
                                      {groupCount++, static_cast<int32_t>(members.size())});
  for (tfl::CostedRewrite &member : members)
    member.group = group;
}

void RewriteEnumerator::find(tfl::Operator op, int device, std::optional<Refusal> &refusal,
                             SmallVectorImpl<tfl::CostedRewrite> &costedRewrites) {
  if (!refusal && legalizer.keepsToHost(op, device))
    refusal = legalizer.whyNotHost(op);
  auto grouped = groupedRewrites.find({op, device});
  bool isGrouped = grouped != groupedRewrites.end();
  if (isGrouped && grouped->second.device)
    costedRewrites.push_back(grouped->second);
  // What stays on the host stays as it is written, unless a rewrite exists to save time.
  bool isHost = device == settings.system.host;
  bool hasPerOpCosts = settings.system.devices[device].costs.hasPerOpCosts();
  // The cost of a body is known only to the solver, so it weighs every decomposition of a
  // composite.
  bool hasBody = isa<tfl::CompositeOp>(*op);
  const Rewrite *forced = nullptr;
  for (const EnabledRewrite &choice : settings.rewrites[device]) {
    const Rewrite &rewrite = *choice.rewrite;
    bool isAlways = choice.use == RewriteUse::Always;
    bool mayBeFaster =
        hasPerOpCosts && (rewrite.isForSpeed || (!isHost && settings.triesRewritesForSpeed));
    bool isWorthTrying =
        hasBody || (refusal ? Legalizer::mayHelp(rewrite, *refusal) : mayBeFaster || isAlways);
    if (rewrite.group ? isGrouped : !isWorthTrying)
      continue;
    SmallVector<tfl::Operator> ops = rewrite.opsWith(op);
    if (ops.empty())
      continue;
    bool isNeeded =
        isAlways || hasBody || refusal || llvm::any_of(llvm::drop_begin(ops), [&](tfl::Operator o) {
          return legalizer.whyNot(o, device).has_value();
        });
    SmallVector<tfl::CostedRewrite, 1> found;
    if (isNeeded || mayBeFaster)
      found = recallOrCost(choice, ops, device, isNeeded);
    if (found.size() > 1)
      joinInGroup(found);
    for (size_t position = 1; position < ops.size(); ++position)
      groupedRewrites[{ops[position], device}] =
          found.empty() ? tfl::CostedRewrite() : found[position];
    if (found.empty())
      continue;
    costedRewrites.push_back(found.front());
    forced = isAlways ? &rewrite : forced;
  }
  if (forced && !refusal)
    refusal = {"rewrites", "its target always applies " + forced->name};
}

} // namespace tac
