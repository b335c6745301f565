#include "transforms/rewrites/decompose/Apply.h"

#include "dialect/DynamicSizes.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "support/Error.h"
#include "support/Text.h"
#include "transforms/placement/Legalizer.h"
#include "transforms/placement/Trial.h"

using namespace mlir;

namespace tac::decompose {

namespace {

using Restater = function_ref<std::unique_ptr<Restatement>(ArrayRef<tfl::Operator>)>;

void eraseBodiesLeftUnused(ModuleOp module, const llvm::DenseSet<StringAttr> &suspects) {
  // A custom op may know a subgraph by its number, which would change.
  bool hasCustomOps = module
                          .walk([](tfl::Operator op) {
                            return WalkResult(failure(op.getBuiltinName() == "custom"));
                          })
                          .wasInterrupted();
  if (suspects.empty() || hasCustomOps)
    return;
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return;
  llvm::SetVector<Operation *> unused;
  for (func::FuncOp function : subgraphs->callersFirst()) {
    ArrayRef<Operation *> callers = subgraphs->callersOf(function);
    if (!subgraphs->isEntry(function) &&
        (!callers.empty() || suspects.contains(function.getSymNameAttr())) &&
        llvm::all_of(callers, [&](Operation *op) { return unused.contains(op->getParentOp()); }))
      unused.insert(function);
  }
  for (Operation *function : unused)
    function->erase();
}

/// True if any op was restated.
bool restateAll(ModuleOp module, const Rewrite &rewrite, Restater restate) {
  bool isChanged = false;
  llvm::DenseSet<StringAttr> bodies;
  for (ArrayRef<tfl::Operator> ops : rewrite.sitesIn(module))
    if (std::unique_ptr<Restatement> restated = restate(ops)) {
      bodies.insert_range(tfl::bodyNames(tfl::Operator(ops.front())));
      restated->recordOrigin();
      restated->commit();
      isChanged = true;
    }
  eraseBodiesLeftUnused(module, bodies);
  return isChanged;
}

bool isForCompositeIn(ModuleOp module, const Rewrite &rewrite) {
  return llvm::is_contained(rewrite.builtins, "stablehlo_composite") &&
         !tfl::hasMetadata(module, tfl::kArenaPlanEntry) && !rewrite.sitesIn(module).empty();
}

/// What stays off the device stays as it is written, so some new op must go there.
bool pays(ModuleOp module, ModuleOp changed, const Rewrite &rewrite, const Device &device,
          const SharedSettings &settings) {
  std::optional<double> after = plannedMicroseconds(changed, settings);
  bool isUsed = false;
  changed.walk([&](tfl::Operator op) {
    auto origin = tfl::readRecord<tfl::Origin>(op->getDiscardableAttr(tfl::kOrigin));
    isUsed |= after && origin.rewrite && origin.rewrite == rewrite.name &&
              tfl::deviceOf(op) == device.name;
  });
  OwningOpRef<ModuleOp> unchanged = module.clone();
  return isUsed && *after < plannedMicroseconds(*unchanged, settings).value_or(INFINITY);
}

} // namespace

llvm::Error force(ModuleOp module, ArrayRef<const Rewrite *> rewrites, StringRef request) {
  if (tfl::hasMetadata(module, tfl::kArenaPlanEntry))
    return makeError("{0}: the model's offline memory plan has no room for new tensors; decompose "
                     "it before that plan is made",
                     printable(request));
  bool isChanged = false;
  std::string firstObstacle;
  for (const Rewrite *rewrite : rewrites) {
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
    if (failed(subgraphs))
      return makeError("the functions do not form a model");
    llvm::DenseSet<Value> unsized = tfl::runTimeSizesOf(*subgraphs).all;
    RewriteContext context{tfl::Resizing(*subgraphs)};
    size_t left = 0;
    std::string obstacle;
    bool applies = restateAll(module, *rewrite, [&](ArrayRef<tfl::Operator> ops) {
      tfl::Operator op = ops.front();
      std::string reason = "its size depends on the values of the input";
      auto isUnsized = [&](Value result) { return unsized.contains(result); };
      std::unique_ptr<Restatement> restated;
      if (llvm::none_of(op->getResults(), isUnsized) && llvm::none_of(op->getOperands(), isUnsized))
        restated = rewrite->restate(ops, context, &reason);
      if (!restated && left++ == 0)
        obstacle = llvm::formatv("the {0} {1}: {2}", printable(tfl::displayKind(op)),
                                 quote(tfl::opName(op)), reason);
      return restated;
    });
    if (applies && left != 0)
      emitWarning(UnknownLoc::get(module.getContext()))
          << rewrite->name << " leaves " << counted(left, "op") << " as written, such as "
          << obstacle;
    firstObstacle = firstObstacle.empty() ? obstacle : firstObstacle;
    isChanged |= applies;
  }
  if (isChanged)
    return llvm::Error::success();
  if (firstObstacle.empty())
    return makeError("{0} stands for no op of this model; leave it out", printable(request));
  return makeError("{0} fits no op, as with {1}", printable(request), firstObstacle);
}

bool hasChoicesForComposites(ModuleOp module, const PlacementSettings &settings) {
  return llvm::any_of(settings.rewrites, [&](ArrayRef<EnabledRewrite> choices) {
    return llvm::any_of(choices,
                        [&](EnabledRewrite c) { return isForCompositeIn(module, *c.rewrite); });
  });
}

void chooseForComposites(ModuleOp module, const SharedSettings &settings) {
  for (auto [device, choices] : llvm::enumerate(settings->rewrites))
    for (auto [rewrite, use] : choices) {
      if (!isForCompositeIn(module, *rewrite))
        continue;
      auto apply = [&](ModuleOp target) {
        FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(target);
        if (failed(subgraphs))
          return false;
        Legalizer legalizer(*settings, &*subgraphs);
        return restateAll(target, *rewrite, [&](ArrayRef<tfl::Operator> ops) {
          return legalizer.rewriteForDevice(static_cast<int>(device), *rewrite, ops);
        });
      };
      OwningOpRef<ModuleOp> changed = module.clone();
      if (!apply(*changed))
        continue;
      if (use == RewriteUse::Always ||
          pays(module, *changed, *rewrite, settings->system.devices[device], settings))
        apply(module);
    }
}

} // namespace tac::decompose
