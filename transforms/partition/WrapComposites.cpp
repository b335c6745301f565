// Wraps accelerator partitions in composite ops. docs/reference/outputs.md lists the runtime bugs
// that this pass works around.
#include "transforms/partition/Passes.h"
#include "transforms/partition/composites/CompositeBuilder.h"
#include "transforms/partition/composites/CompositeLegality.h"
#include "transforms/partition/composites/LegalizeBody.h"
#include "transforms/partition/composites/VendorCalls.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "support/Text.h"

#include <map>

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_WRAPCOMPOSITES
#include "transforms/partition/Passes.h.inc"

namespace {

bool hasInputAndOutput(const Cluster &run) {
  llvm::DenseSet<Operation *> members(llvm::from_range, run);
  bool hasInput = false;
  bool hasOutput = false;
  for (Operation *op : run) {
    hasInput |= llvm::any_of(op->getOperands(), [&](Value operand) {
      return !tfl::isConstant(operand) && !members.contains(operand.getDefiningOp());
    });
    hasOutput |= llvm::any_of(op->getUsers(), [&](Operation *u) { return !members.contains(u); });
  }
  return hasInput && hasOutput;
}

/// Wraps the partitions that are safe in a composite, and leaves the others flat.
class PartitionWrapper {
public:
  PartitionWrapper(ModuleOp module, const PlacementSettings &settings,
                   const tfl::Subgraphs &subgraphs)
      : module(module), system(settings.system), subgraphs(subgraphs),
        analyses(settings, subgraphs) {}

  /// Checks every partition before moving any, because moving ops invalidates the analyses.
  void run() {
    SmallVector<SmallVector<CompositePlan, 0>, 0> plans;
    for (func::FuncOp function : subgraphs.inFileOrder())
      if (!tfl::deviceOf(function) || tfl::deviceOf(function) == system.devices[system.host].name)
        plans.push_back(choose(function));
    buildComposites(module, plans, analyses);
    for (const auto &[key, count] : staying)
      emitRemark(UnknownLoc::get(module.getContext()))
          << counted(count, "partition") << " on " << system.devices[key.first].name
          << (count == 1 ? " is not wrapped in a composite, because it contains "
                         : " are not wrapped in composites, because they contain ")
          << key.second;
  }

private:
  std::string nameFor(int device) const {
    return system.devices[device].compositeName.value_or("tac." + system.devices[device].name);
  }

  static bool isNamed(Operation *op, StringRef name) {
    auto composite = dyn_cast<tfl::CompositeOp>(op);
    return composite && composite.getName() == name;
  }

  bool isInside(func::FuncOp function, StringRef name) const {
    return llvm::any_of(subgraphs.callersOf(function), [&](Operation *caller) {
      return isNamed(caller, name) || isInside(caller->getParentOfType<func::FuncOp>(), name);
    });
  }

  bool contains(Operation *op, StringRef name) const {
    return isNamed(op, name) || llvm::any_of(subgraphs.bodiesOf(op), [&](func::FuncOp body) {
             return llvm::any_of(body.front(), [&](Operation &o) { return contains(&o, name); });
           });
  }

  StringRef whyFlat(const Cluster &run, int device) const {
    auto function = run.front()->getParentOfType<func::FuncOp>();
    if (hasArenaPlan)
      return "tensors whose addresses the model's memory plan fixes";
    if (isInspectedByKernel(function, subgraphs))
      return "the body of a StableHLO op, whose kernel would not recognize a composite";
    std::string name = nameFor(device);
    if (isInside(function, name) ||
        llvm::any_of(run, [&](Operation *op) { return contains(op, name); }))
      return "ops in a composite of the same name, and those may not nest";
    for (Operation *op : run)
      if (StringRef hazard =
              whyIllegalInComposite(cast<tfl::Operator>(op), analyses.legalizer, subgraphs);
          !hazard.empty())
        return hazard;
    if (std::optional<IllegalOp> obstacle = whyNotLegalizable(run, device, analyses))
      return obstacle->reason;
    return hasInputAndOutput(run) ? "" : "no input or no output, and a delegate needs both";
  }

  SmallVector<CompositePlan, 0> choose(func::FuncOp function) {
    SmallVector<CompositePlan, 0> chosen;
    SmallVector<StringRef> names = system.deviceNames();
    for (Cluster &run : runsOf(function.front())) {
      auto device = static_cast<int>(llvm::find(names, tfl::deviceOf(run.front())) - names.begin());
      if (device == system.deviceCount() || !llvm::all_of(run, llvm::IsaPred<tfl::Operator>) ||
          (device == system.host && !system.devices[device].compositeName))
        continue;
      if (StringRef reason = whyFlat(run, device); !reason.empty())
        ++staying[{device, reason}];
      else
        chosen.push_back({std::move(run), device, nameFor(device)});
    }
    return chosen;
  }

  ModuleOp module;
  const System &system;
  const tfl::Subgraphs &subgraphs;
  ModuleAnalyses analyses;
  bool hasArenaPlan = tfl::hasMetadata(module, tfl::kArenaPlanEntry);
  /// The number of partitions left flat, by device and reason.
  std::map<std::pair<int, StringRef>, size_t> staying;
};

class WrapComposites : public impl::WrapCompositesBase<WrapComposites> {
public:
  explicit WrapComposites(SharedSettings settings) : settings(std::move(settings)) {}

  void runOnOperation() override {
    if (failed(wrap(getOperation())))
      signalPassFailure();
  }

private:
  LogicalResult wrap(ModuleOp module) const {
    if (!settings)
      return emitError(module.getLoc(), "tac-wrap-composites needs a system; pass --config");
    if (usesVendorCalls(settings->system))
      return wrapInVendorCalls(module, *settings);
    FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
    if (failed(subgraphs))
      return failure();
    PartitionWrapper(module, *settings, *subgraphs).run();
    return success();
  }

  SharedSettings settings;
};

} // namespace

std::unique_ptr<Pass> createWrapComposites(SharedSettings settings) {
  return std::make_unique<WrapComposites>(std::move(settings));
}

} // namespace tac
