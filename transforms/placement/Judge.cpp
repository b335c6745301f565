#include "transforms/placement/Judge.h"

#include "dialect/Constants.h"
#include "dialect/DynamicSizes.h"
#include "dialect/Placement.h"
#include "dialect/ops/Conversion.h"

using namespace mlir;

namespace tac {

Judge::Judge(const PlacementSettings &settings, const tfl::Subgraphs *subgraphs)
    : settings(settings), subgraphs(subgraphs), names(settings.system.devices.size()) {
  if (subgraphs)
    sizedAtRunTime = tfl::runTimeSizesOf(*subgraphs).all;
  for (const Device &device : settings.system.devices)
    expansionsLookAtNeighbours.push_back(
        device.target.looksAtNeighbours(tfl::DequantizeOp::getFacts().builtin) ||
        device.target.looksAtNeighbours(tfl::DensifyOp::getFacts().builtin));
}

StringAttr Judge::nameOf(int device, MLIRContext *context) const {
  if (!names[device])
    names[device] = StringAttr::get(context, settings.system.devices[device].name);
  return names[device];
}

std::optional<Refusal> Judge::whyNot(tfl::Operator op, int device, tfl::NeighbourQueries *queries,
                                     Block *subgraph) const {
  if (auto refusal = settings.system.devices[device].target.check(
          {.op = op, .sizedAtRunTime = &sizedAtRunTime, .queries = queries, .subgraph = subgraph}))
    return refusal;
  for (auto [position, operand] : llvm::enumerate(op->getOperands())) {
    auto producer = operand.getDefiningOp<tfl::Operator>();
    if (!producer || !tfl::expandsConstant(producer))
      continue;
    if (std::optional<Refusal> refusal = whyNot(producer, device, queries, subgraph)) {
      refusal->message = llvm::formatv("operand {0} is a constant behind a {1}: {2}", position,
                                       producer.getBuiltinName(), refusal->message);
      return refusal;
    }
  }
  return std::nullopt;
}

bool Judge::looksAtNeighbours(StringRef builtin, int device) const {
  const Target &target = settings.system.devices[device].target;
  return target.looksAtNeighbours(builtin) || expansionsLookAtNeighbours[device];
}

bool Judge::isRuledOut(tfl::Operator op, int device) const {
  return llvm::any_of(settings.system.constraints, [&](const Constraint &constraint) {
    return constraint.op && constraint.matchesKind(op) && !constraint.allows(device);
  });
}

void Judge::record(tfl::Operator op, ArrayRef<std::optional<Refusal>> refusals) const {
  Builder builder(op.getContext());
  SmallVector<Attribute> supported;
  NamedAttrList unsupported;
  for (auto [device, refusal] : llvm::enumerate(refusals)) {
    StringAttr name = nameOf(static_cast<int>(device), op.getContext());
    if (refusal)
      unsupported.append(name, builder.getStringAttr(refusal->message));
    else
      supported.push_back(name);
  }
  NamedAttrList attributes(op->getRawDictionaryAttrs());
  attributes.set(tfl::kSupported, builder.getArrayAttr(supported));
  if (unsupported.empty())
    attributes.erase(tfl::kUnsupported);
  else
    attributes.set(tfl::kUnsupported, unsupported.getDictionary(op.getContext()));
  op->setDiscardableAttrs(attributes.getDictionary(op.getContext()));
}

bool Judge::hasRunTimeSizes(tfl::Operator op) const {
  auto isUnknown = [&](Value tensor) { return sizedAtRunTime.contains(tensor); };
  return llvm::any_of(op->getOperands(), isUnknown) || llvm::any_of(op->getResults(), isUnknown);
}

std::unique_ptr<Restatement> Judge::restateFor(int device, const Rewrite &rewrite,
                                               ArrayRef<tfl::Operator> ops) const {
  // Such a tensor may be empty, and no shape that a rewrite writes down would fit it.
  if (ops.empty() || llvm::any_of(ops, [&](tfl::Operator op) { return hasRunTimeSizes(op); }))
    return nullptr;
  Trail trail = startTrail(device, ops.front(), resizing());
  trail.rewrites.push_back(&rewrite);
  return restateFor(device, ops, trail);
}

std::unique_ptr<Restatement> Judge::restateForFixedSizes(int device, const Rewrite &rewrite,
                                                         ArrayRef<tfl::Operator> ops) const {
  if (ops.empty())
    return nullptr;
  Trail trail = startTrail(device, ops.front(), tfl::Resizing());
  trail.rewrites.push_back(&rewrite);
  return restateFor(device, ops, trail);
}

bool Judge::legalize(int device, tfl::Operator op) const {
  return legalize(device, op, startTrail(device, op, resizing()));
}

Judge::Trail Judge::startTrail(int device, tfl::Operator op, const tfl::Resizing &sizes) const {
  return {.subgraph = op->getBlock(),
          .context = {.resizing = sizes,
                      .computesInHalf = settings.system.devices[device].target.computesInHalf}};
}

const tfl::Resizing &Judge::resizing() const {
  if (!resizingAnalysis)
    resizingAnalysis = subgraphs ? tfl::Resizing(*subgraphs) : tfl::Resizing();
  return *resizingAnalysis;
}

std::unique_ptr<Restatement> Judge::restateFor(int device, ArrayRef<tfl::Operator> ops,
                                               const Trail &trail) const {
  std::unique_ptr<Restatement> restated = trail.rewrites.back()->restate(ops, trail.context);
  if (!restated)
    return nullptr;
  auto allNewOps = [&](function_ref<bool(tfl::Operator)> test) {
    return llvm::all_of(llvm::seq(ops.size()), [&](size_t position) {
      return llvm::all_of(
          llvm::filter_to_vector(restated->newOps(position), std::not_fn(tfl::expandsConstant)),
          test);
    });
  };
  Trail inner = {trail.rewrites, trail.subgraph, restated->context()};
  if (!allNewOps([&](tfl::Operator op) { return legalize(device, op, inner); }))
    return nullptr;
  restated->tidy();
  if (!allNewOps([&](tfl::Operator op) { return mayAccept(device, op, trail); }))
    return nullptr;
  return restated;
}

bool Judge::mayAccept(int device, tfl::Operator op, const Trail &trail) const {
  tfl::NeighbourQueries queries;
  return !whyNot(op, device, &queries, trail.subgraph) ||
         (defersNeighbourRules && trail.rewrites.size() == 1 && !queries.empty());
}

bool Judge::legalize(int device, tfl::Operator op, Trail trail) const {
  constexpr size_t kLongestTrail = 3;
  std::optional<Refusal> refusal = whyNot(op, device, nullptr, trail.subgraph);
  if (trail.rewrites.size() == kLongestTrail)
    return !refusal;
  for (auto [rewrite, use] : settings.rewrites[device]) {
    bool isWanted = use == RewriteUse::Always || (refusal && mayHelp(*rewrite, *refusal));
    if (!isWanted || rewrite->group || (keepsTypes && rewrite->changesTypes) ||
        llvm::is_contained(trail.rewrites, rewrite))
      continue;
    trail.rewrites.push_back(rewrite);
    if (std::unique_ptr<Restatement> inner = restateFor(device, rewrite->opsWith(op), trail)) {
      inner->commit();
      return true;
    }
    trail.rewrites.pop_back();
  }
  return !refusal || (defersNeighbourRules && mayAccept(device, op, trail));
}

} // namespace tac
