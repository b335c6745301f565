// Checks each op's legality on each device, and records the result and the candidate rewrites as
// attributes on the op.
#include "transforms/placement/Passes.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/TensorFacts.h"
#include "support/Text.h"
#include "transforms/placement/FirstRefusal.h"
#include "transforms/placement/FixedSizes.h"
#include "transforms/placement/OverflowAnalysis.h"
#include "transforms/placement/RewriteEnumerator.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_ANNOTATE
#include "transforms/placement/Passes.h.inc"

namespace {

class Annotator {
public:
  Annotator(const PlacementSettings &settings, const tfl::Subgraphs &subgraphs, bool mayRewrite)
      : settings(settings), system(settings.system), subgraphs(subgraphs), mayRewrite(mayRewrite),
        legalizer(settings, &subgraphs), enumerator(settings, legalizer),
        advisor(settings, legalizer, mayRewrite), trackers(system.devices.size()) {
    legalizer.deferNeighbourRules();
  }

  /// Bodies must be annotated before the ops that run them.
  void annotate(tfl::Operator op) {
    op->removeDiscardableAttr(tfl::kWholeBodies);
    SmallVector<std::optional<Refusal>, 4> refusals;
    SmallVector<tfl::CostedRewrite, 1> costedRewrites;
    SmallVector<Attribute, 0> needFixedSizes;
    auto bodies = subgraphs.bodiesOf(op);
    for (int device = 0; device < system.deviceCount(); ++device) {
      tfl::NeighbourQueries queries;
      std::optional<Refusal> &refusal =
          refusals.emplace_back(legalizer.whyNot(op, device, &queries));
      if (mayRewrite && !queries.empty())
        provisional.insert({op, device});
      if (std::optional<Refusal> stopped = trackers[device].whyStopped(op)) {
        refusal = refusal ? refusal : stopped;
      } else if (!bodies.empty()) {
        refusal = refusal ? refusal : whyNotBodies(op, device, bodies);
        if (mayRewrite)
          enumerator.find(op, device, refusal, costedRewrites);
      } else {
        size_t countBefore = costedRewrites.size();
        if (mayRewrite)
          enumerator.find(op, device, refusal, costedRewrites);
        if (givesAdvice && refusal && costedRewrites.size() == countBefore &&
            !legalizer.isRuledOut(op, device) && advisor.wouldHelp(op, device, *refusal))
          needFixedSizes.push_back(legalizer.nameOf(device, op.getContext()));
      }
    }
    advanceTrackers(op, refusals, costedRewrites);
    legalizer.record(op, refusals);
    setOrRemove(op, tfl::kCostedRewrites,
                costedRewrites.empty() ? nullptr
                                       : tfl::writeRecords(op.getContext(), costedRewrites));
    setOrRemove(op, tfl::kNeedsFixedSizes,
                needFixedSizes.empty() ? nullptr : ArrayAttr::get(op.getContext(), needFixedSizes));
  }

private:
  static void setOrRemove(Operation *op, StringRef name, Attribute value) {
    if (value)
      op->setDiscardableAttr(name, value);
    else
      op->removeDiscardableAttr(name);
  }

  /// Advances the trackers for `stops_at_first_refusal`. An op counts as a blocking refusal only if
  /// no rewrite or format can change that. The solver handles the other cases.
  void advanceTrackers(tfl::Operator op, ArrayRef<std::optional<Refusal>> refusals,
                       ArrayRef<tfl::CostedRewrite> costedRewrites) {
    bool bodiesMayChange = llvm::any_of(
        subgraphs.bodiesOf(op), [&](func::FuncOp body) { return changeable.contains(body); });
    if (bodiesMayChange || !costedRewrites.empty())
      changeable.insert(op->getParentOfType<func::FuncOp>());
    for (int device = 0; device < system.deviceCount(); ++device) {
      if (!system.devices[device].target.stopsAtFirstRefusal)
        continue;
      auto mayChangeVerdict = [&](const tfl::CostedRewrite &candidate) {
        return refusals[device] || candidate.device != legalizer.nameOf(device, op.getContext());
      };
      if (settings.formats || bodiesMayChange || provisional.contains({op, device}) ||
          llvm::any_of(costedRewrites, mayChangeVerdict))
        trackers[device].passUndecided(op);
      else
        trackers[device].pass(op, !refusals[device]);
    }
  }

  static bool hasRewriteFor(Operation *op, StringAttr device) {
    return llvm::any_of(tfl::costedRewritesOf(op),
                        [&](const tfl::CostedRewrite &o) { return o.device == device; });
  }

  std::optional<Refusal> whyNotBodies(tfl::Operator op, int device, ArrayRef<func::FuncOp> bodies) {
    if (device == system.host && !settings.wholeBodies)
      return std::nullopt;
    StringAttr name = legalizer.nameOf(device, op.getContext());
    if (system.devices[device].target.namesComposite(op)) {
      if (admit(op, name))
        op->setDiscardableAttr(tfl::kWholeBodies, UnitAttr::get(op.getContext()));
      return std::nullopt;
    }
    // The device may accept the body's ops in other number formats, so leave this to the solver's
    // ties.
    if (settings.formats)
      return std::nullopt;
    for (func::FuncOp body : bodies)
      for (tfl::Operator inner : body.getOps<tfl::Operator>())
        if (StringAttr reason = tfl::reasonOf(inner, name);
            reason && !hasRewriteFor(inner, name) &&
            !(changeable.contains(body) && provisional.contains({inner, device})))
          return Refusal{"bodies",
                         llvm::formatv("its body holds a {0}: {1}",
                                       printable(tfl::displayKind(inner)), reason.getValue())};
    return std::nullopt;
  }

  /// Marks every op in the op's bodies as accepted, for a device that runs the op as one kernel.
  /// Returns true if that overrides a refusal, now or for an earlier op with the same body.
  bool admit(tfl::Operator op, StringAttr device) {
    bool overrules = false;
    for (func::FuncOp body : subgraphs.bodiesOf(op)) {
      for (tfl::Operator inner : body.getOps<tfl::Operator>()) {
        SmallVector<std::optional<Refusal>, 4> refusals(system.devices.size());
        for (auto [other, refusal] : llvm::enumerate(refusals)) {
          StringAttr name = legalizer.nameOf(static_cast<int>(other), op.getContext());
          StringAttr reason = tfl::reasonOf(inner, name);
          if (reason && name == device)
            overruled.insert(body);
          else if (reason)
            refusal = {"", reason.str()};
        }
        legalizer.record(inner, refusals);
        if (admit(inner, device)) {
          inner->setDiscardableAttr(tfl::kWholeBodies, UnitAttr::get(op.getContext()));
          overruled.insert(body);
        }
      }
      overrules |= overruled.contains(body);
    }
    return overrules;
  }

  const PlacementSettings &settings;
  const System &system;
  const tfl::Subgraphs &subgraphs;
  bool mayRewrite;
  /// Advice on fixing the sizes goes only with the real rules.
  bool givesAdvice = !system.hostTarget().hasFixedSizes && settings.lifted.empty();
  Legalizer legalizer;
  RewriteEnumerator enumerator;
  FixedSizeAdvisor advisor;
  /// Indexed by device.
  SmallVector<FirstRefusalTracker, 0> trackers;
  /// The (op, device) pairs whose legality may change if another op is rewritten.
  llvm::DenseSet<std::pair<Operation *, int>> provisional;
  llvm::DenseSet<Operation *> overruled;
  /// The functions that contain an op with a candidate rewrite, directly or in a nested body.
  llvm::DenseSet<Operation *> changeable;
};

class Annotate : public impl::AnnotateBase<Annotate> {
public:
  explicit Annotate(SharedSettings settings) : settings(std::move(settings)) {}

  void runOnOperation() override {
    if (!settings) {
      emitError(getOperation().getLoc(), "tac-annotate needs a system; pass --config");
      return signalPassFailure();
    }
    if (failed(annotate(getOperation(), *settings)))
      signalPassFailure();
  }

private:
  SharedSettings settings;
};

} // namespace

LogicalResult annotate(ModuleOp module, const PlacementSettings &settings) {
  FailureOr<tfl::Subgraphs> subgraphs = tfl::Subgraphs::of(module);
  if (failed(subgraphs))
    return failure();
  // An offline memory plan has no room for new tensors.
  bool mayRewrite = !tfl::hasMetadata(module, tfl::kArenaPlanEntry) &&
                    llvm::any_of(settings.rewrites, [](auto &own) { return !own.empty(); });
  // The run that made the trials has marked the module already.
  bool isMarked = settings.trials && !settings.lifted.empty();
  if (!isMarked && llvm::any_of(settings.system.devices,
                                [](const Device &device) { return device.target.computesInHalf; }))
    markHalfOverflows(module, *subgraphs);
  Annotator annotator(settings, *subgraphs, mayRewrite);
  for (func::FuncOp function : llvm::reverse(subgraphs->callersFirst()))
    for (tfl::Operator op : function.getOps<tfl::Operator>())
      annotator.annotate(op);
  return success();
}

std::unique_ptr<Pass> createAnnotate(SharedSettings settings) {
  return std::make_unique<Annotate>(std::move(settings));
}

} // namespace tac
