#include "transforms/placement/Legalizer.h"

#include "dialect/Constants.h"
#include "dialect/DynamicSizes.h"
#include "dialect/Placement.h"
#include "dialect/ops/Conversion.h"
#include "targets/HalfOverflow.h"

using namespace mlir;

namespace tac {

Legalizer::Legalizer(const PlacementSettings &settings, const tfl::Subgraphs *subgraphs)
    : settings(settings), subgraphs(subgraphs), names(settings.system.devices.size()) {
  if (subgraphs)
    sizedAtRunTime = tfl::runTimeSizesOf(*subgraphs).all;
  for (const Device &device : settings.system.devices)
    expansionsLookAtNeighbours.push_back(
        device.target.looksAtNeighbours(tfl::DequantizeOp::getFacts().builtin) ||
        device.target.looksAtNeighbours(tfl::DensifyOp::getFacts().builtin));
}

StringAttr Legalizer::nameOf(int device, MLIRContext *context) const {
  if (!names[device])
    names[device] = StringAttr::get(context, settings.system.devices[device].name);
  return names[device];
}

std::optional<Refusal> Legalizer::whyNot(tfl::Operator op, int device,
                                         tfl::NeighbourQueries *queries, Block *subgraph) const {
  if (auto refusal =
          settings.system.devices[device].target.check({.op = op,
                                                        .sizedAtRunTime = &sizedAtRunTime,
                                                        .queries = queries,
                                                        .subgraph = subgraph})) {
    if (refusedLog)
      refusedLog->emplace_back(device, op.getBuiltinName());
    return refusal;
  }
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

Legalizer::Refused Legalizer::refusedDuring(function_ref<void()> work) const {
  Refused refused;
  refusedLog = &refused;
  work();
  refusedLog = nullptr;
  return refused;
}

bool Legalizer::looksAtNeighbours(StringRef builtin, int device) const {
  const Target &target = settings.system.devices[device].target;
  return target.looksAtNeighbours(builtin) || expansionsLookAtNeighbours[device];
}

bool Legalizer::mayRun(tfl::Operator op, int device) const {
  tfl::NeighbourQueries queries;
  std::optional<Refusal> refusal = whyNot(op, device, &queries);
  return !refusal || !queries.empty() ||
         llvm::any_of(settings.rewrites[device], [&](const EnabledRewrite &choice) {
           const Rewrite &rewrite = *choice.rewrite;
           return mayHelp(rewrite, *refusal) &&
                  rewriteForDevice(device, rewrite, rewrite.opsWith(op));
         });
}

bool Legalizer::keepsToHost(tfl::Operator op, int device) const {
  const System &system = settings.system;
  return device != system.host && system.hostTarget().isFlatOnly && mayRun(op, system.host);
}

bool Legalizer::mayConvert(tfl::Operator op, tfl::Operator copy, int device) const {
  return !keepsToHost(op, device) || mayRun(copy, settings.system.host);
}

std::optional<Refusal> Legalizer::whyNotHost(tfl::Operator op) const {
  std::optional<Refusal> refusal = whyNot(op, settings.system.host);
  if (!refusal)
    return std::nullopt;
  return Refusal{"flat_only", "the flat model must also run on the host: " + refusal->message,
                 refusal->isOfType};
}

bool Legalizer::isRuledOut(tfl::Operator op, int device) const {
  return llvm::any_of(settings.system.constraints, [&](const Constraint &constraint) {
    return constraint.op && constraint.matchesKind(op) && !constraint.allows(device);
  });
}

void Legalizer::record(tfl::Operator op, ArrayRef<std::optional<Refusal>> refusals) const {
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

void Legalizer::setStandIns(const DenseMap<Value, Value> &originals) {
  standIns = &originals;
  if (!sizedAtRunTime.empty())
    for (auto [standIn, original] : originals)
      if (sizedAtRunTime.contains(original))
        sizedAtRunTime.insert(standIn);
}

LogicalResult Legalizer::describeStandIns(tfl::Operator op) const {
  // Copies of the analysis share their state.
  tfl::Resizing sizes = resizing();
  bool canChangeRank = false;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    if (Value original = standIns->lookup(tensor.value)) {
      sizes.set(tensor.value, sizes.symbolsOf(original));
      canChangeRank |= sizes.canChangeRank(original);
    }
  });
  return failure(canChangeRank);
}

bool Legalizer::hasRunTimeSizes(tfl::Operator op) const {
  auto isUnknown = [&](Value tensor) { return sizedAtRunTime.contains(tensor); };
  return llvm::any_of(op->getOperands(), isUnknown) || llvm::any_of(op->getResults(), isUnknown);
}

std::unique_ptr<Restatement> Legalizer::rewriteForDevice(int device, const Rewrite &rewrite,
                                                         ArrayRef<tfl::Operator> ops) const {
  // Such a tensor may be empty, and no shape that a rewrite writes down would fit it.
  if (ops.empty() || llvm::any_of(ops, [&](tfl::Operator op) { return hasRunTimeSizes(op); }))
    return nullptr;
  if (standIns && llvm::any_of(ops, [&](tfl::Operator op) { return failed(describeStandIns(op)); }))
    return nullptr;
  RewriteStack stack = startStack(device, ops.front(), resizing());
  stack.rewrites.push_back(&rewrite);
  return rewriteForDevice(device, ops, stack);
}

std::unique_ptr<Restatement> Legalizer::rewriteForFixedSizes(int device, const Rewrite &rewrite,
                                                             ArrayRef<tfl::Operator> ops) const {
  if (ops.empty())
    return nullptr;
  RewriteStack stack = startStack(device, ops.front(), tfl::Resizing());
  stack.rewrites.push_back(&rewrite);
  return rewriteForDevice(device, ops, stack);
}

bool Legalizer::legalize(int device, tfl::Operator op) const {
  return legalize(device, op, startStack(device, op, resizing()));
}

Legalizer::RewriteStack Legalizer::startStack(int device, tfl::Operator op,
                                              const tfl::Resizing &sizes) const {
  return {.subgraph = op->getBlock(),
          .context = {.resizing = sizes,
                      .computesInHalf = settings.system.devices[device].target.computesInHalf},
          .keepsToHost = keepsToHost(op, device)};
}

const tfl::Resizing &Legalizer::resizing() const {
  if (!resizingAnalysis)
    resizingAnalysis = subgraphs ? tfl::Resizing(*subgraphs) : tfl::Resizing();
  return *resizingAnalysis;
}

std::unique_ptr<Restatement> Legalizer::rewriteForDevice(int device, ArrayRef<tfl::Operator> ops,
                                                         const RewriteStack &stack) const {
  // Other ops on the same floats would overflow too.
  if (stack.context.computesInHalf && llvm::any_of(ops, [](tfl::Operator op) {
        return op->getDiscardableAttr(kHalfOverflow) &&
               !llvm::any_of(op->getResults(), tfl::isQuantized);
      }))
    return nullptr;
  std::unique_ptr<Restatement> restated = stack.rewrites.back()->restate(ops, stack.context);
  if (!restated)
    return nullptr;
  auto allNewOps = [&](function_ref<bool(tfl::Operator)> test) {
    return llvm::all_of(llvm::seq(ops.size()), [&](size_t position) {
      return llvm::all_of(
          llvm::filter_to_vector(restated->newOps(position), std::not_fn(tfl::expandsConstant)),
          test);
    });
  };
  RewriteStack inner = {stack.rewrites, stack.subgraph, restated->context(), stack.keepsToHost};
  if (!allNewOps([&](tfl::Operator op) { return legalize(device, op, inner); }))
    return nullptr;
  restated->tidy();
  if (!allNewOps([&](tfl::Operator op) { return mayAccept(device, op, stack); }))
    return nullptr;
  return restated;
}

bool Legalizer::mayAccept(int device, tfl::Operator op, const RewriteStack &stack) const {
  if (stack.keepsToHost && whyNotHost(op))
    return false;
  tfl::NeighbourQueries queries;
  return !whyNot(op, device, &queries, stack.subgraph) ||
         (defersNeighbourRules && stack.rewrites.size() == 1 && !queries.empty());
}

bool Legalizer::legalize(int device, tfl::Operator op, RewriteStack stack) const {
  constexpr size_t kMaxDepth = 3;
  std::optional<Refusal> refusal = whyNot(op, device, nullptr, stack.subgraph);
  if (!refusal && stack.keepsToHost)
    refusal = whyNotHost(op);
  if (stack.rewrites.size() == kMaxDepth)
    return !refusal;
  for (auto [rewrite, use] : settings.rewrites[device]) {
    bool isWanted = use == RewriteUse::Always || (refusal && mayHelp(*rewrite, *refusal));
    if (!isWanted || rewrite->group || (keepsTypes && rewrite->changesTypes) ||
        llvm::is_contained(stack.rewrites, rewrite))
      continue;
    stack.rewrites.push_back(rewrite);
    if (std::unique_ptr<Restatement> inner =
            rewriteForDevice(device, rewrite->opsWith(op), stack)) {
      inner->commit();
      return true;
    }
    stack.rewrites.pop_back();
  }
  return !refusal || (defersNeighbourRules && mayAccept(device, op, stack));
}

} // namespace tac
