// A cause is all that one device holds against one kind of op, or against float data. Its gain is
// found by solving again with those rules lifted.
#include "driver/Causes.h"

#include "dialect/Constants.h"
#include "dialect/DynamicSizes.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "driver/Replanner.h"
#include "transforms/placement/Legalizer.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tac {

namespace {

/// The solves times the ops. It keeps the summary's share of a run to about a third of a second.
constexpr size_t kWork = 12000;
constexpr size_t kLeastSolves = 2, kMostSolves = 6, kThoroughSolves = 32;
constexpr int64_t kQuickWorkLimit = 50'000'000;

size_t opCountOf(ModuleOp module) {
  size_t count = 0;
  module.walk([&](tfl::Operator) { ++count; });
  return count;
}

struct Group {
  int device = 0;
  bool isOfFloats = false;
  /// The refusal of the most expensive ops.
  const RefusedOps *first = nullptr;
  SmallVector<tfl::Operator> ops;
  double priority = 0;
};

/// All the groups of one device. Refusals may each keep the others from mattering, as when a device
/// takes one partition.
struct JointGroup {
  /// The reason and the remedy are those of the leader, whose ops come first.
  Group all;
  const Group *leader = nullptr, *floats = nullptr;
};

/// Joins the groups of the leading refusal's device, if it has more than one.
std::optional<JointGroup> joinGroups(ArrayRef<Group> groups) {
  const auto *leader = llvm::find_if(groups, [](const Group &own) { return !own.isOfFloats; });
  if (leader == groups.end())
    return std::nullopt;
  JointGroup joint{*leader, leader};
  for (const Group &own : groups)
    if (own.device == leader->device && &own != leader) {
      llvm::append_range(joint.all.ops, own.ops);
      joint.floats = own.isOfFloats ? &own : joint.floats;
    }
  return joint.all.ops.size() > leader->ops.size() ? std::optional(joint) : std::nullopt;
}

class CauseFinder {
public:
  explicit CauseFinder(Replanner &plans, const Placement &base)
      : plans(plans), base(base), system(plans.settings->system),
        subgraphs(tfl::Subgraphs::of(*plans.module)) {
    if (subgraphs)
      sizedAtRunTime = tfl::runTimeSizesOf(*subgraphs).all;
  }

  std::vector<report::Cause> run(size_t solves, const solver::Options &options,
                                 bool choosesFormats) {
    std::vector<Group> groups = groupRefusals();
    // One solve is kept for the refusals together.
    ArrayRef<Group> tried = ArrayRef(groups).take_front(solves - 1);
    std::optional<JointGroup> joint = joinGroups(groups);
    std::vector<std::vector<RuleId>> ruleSets;
    if (joint)
      ruleSets.push_back(rulesAgainst(joint->all));
    for (const Group &group : tried)
      ruleSets.push_back(rulesAgainst(group));
    plans.solveAhead(ruleSets, options);

    std::vector<report::Cause> causes;
    std::vector<const Group *> gaining;
    for (const Group &group : tried)
      if (std::optional<report::Cause> cause = causeOf(group)) {
        causes.push_back(std::move(*cause));
        gaining.push_back(&group);
      }
    for (auto [cause, group] : llvm::zip_equal(causes, gaining))
      cause.remedy = remedyFor(*group, choosesFormats);
    llvm::sort(causes, [](const report::Cause &a, const report::Cause &b) {
      return std::tie(b.gainUs, a.device, a.kinds, a.reason) <
             std::tie(a.gainUs, b.device, b.kinds, b.reason);
    });
    if (joint)
      addJointCause(*joint, causes, choosesFormats);
    return causes;
  }

private:
  std::vector<Group> groupRefusals() const {
    // An op that another accelerator already runs has less to gain.
    constexpr double kShareOffHost = 0.1;
    llvm::MapVector<std::pair<int, StringRef>, Group> groups;
    for (const RefusedOps *own :
         plans.costliest([&](const RefusedOps &o) { return o.ruleId.device != system.host; }))
      for (tfl::Operator op : opsHeldBy(*own)) {
        int device = own->ruleId.device;
        if (!plans.isPlaced(op) || Replanner::deviceOf(base, op) == device ||
            base.model.exclusions.contains({base.model.nodes.at(op), device}))
          continue;
        bool isOfFloats =
            own->isOfType && tfl::precisionOf(op) == "f32" && !op->hasTrait<tfl::trait::Converts>();
        Group &group = groups
                           .try_emplace({device, isOfFloats ? "" : StringRef(own->ruleId.kind)},
                                        device, isOfFloats, own)
                           .first->second;
        group.ops.push_back(op);
        const solver::Choice &choice = choiceFor(base, op);
        group.priority +=
            toMicroseconds(choice.cost) * (choice.device == system.host ? 1 : kShareOffHost) +
            (choice.device == system.host ? splitCostOf(device) : 0);
      }
    auto values = llvm::make_second_range(groups);
    std::vector<Group> sorted(values.begin(), values.end());
    llvm::sort(sorted, [](const Group &a, const Group &b) {
      return std::tie(b.priority, a.first->ruleId, a.isOfFloats) <
             std::tie(a.priority, b.first->ruleId, b.isOfFloats);
    });
    return sorted;
  }

  /// The refusal of an op that expands a constant holds back the readers that the device accepts.
  SmallVector<tfl::Operator> opsHeldBy(const RefusedOps &refused) const {
    const Target &target = system.devices[refused.ruleId.device].target;
    llvm::SetVector<Operation *> all;
    for (tfl::Operator op : refused.ops)
      all.insert(op);
    SmallVector<tfl::Operator> held;
    for (size_t index = 0; index < all.size(); ++index) {
      auto op = dyn_cast<tfl::Operator>(all[index]);
      if (op && tfl::expandsConstant(op))
        all.insert_range(op->getUsers());
      else if (op && (index < refused.ops.size() || !target.check({op, &sizedAtRunTime})))
        held.push_back(op);
    }
    return held;
  }

  /// However light it is, a refused op may split a partition in two.
  double splitCostOf(int device) const {
    return toMicroseconds(base.model.problem.devices[device].launch);
  }

  /// Returns every rule that refuses one of the ops, including those that an earlier one hides.
  std::vector<RuleId> rulesAgainst(const Group &group) const {
    constexpr int kMostRulesPerOp = 16;
    Target target = system.devices[group.device].target;
    std::vector<RuleId> ruleIds;
    SmallVector<tfl::Operator> ops = group.ops;
    for (size_t index = 0; index < ops.size(); ++index)
      for (Value operand : ops[index]->getOperands())
        if (auto producer = operand.getDefiningOp<tfl::Operator>();
            producer && tfl::expandsConstant(producer))
          ops.push_back(producer);
    for (tfl::Operator op : ops)
      for (int step = 0; step < kMostRulesPerOp; ++step) {
        std::optional<Refusal> refusal = target.check({op, &sizedAtRunTime});
        if (!refusal)
          break;
        const RuleId &own = ruleIds.emplace_back(group.device, op.getBuiltinName().str(),
                                                 tfl::displayKind(op).str(), refusal->rule.str());
        target.lift(own.builtin, own.kind, own.rule);
      }
    return ruleIds;
  }

  std::optional<report::Cause> causeOf(const Group &group) {
    // A smaller gain may come from the order of the ops alone.
    constexpr double kLeastShare = 1e-3;
    const std::optional<Placement> &other = plans.without(rulesAgainst(group));
    if (!other || plans.gainOf(*other) <= kLeastShare * totalMicroseconds(base))
      return std::nullopt;
    report::Cause cause{.device = group.device,
                        .reason = group.first->reason,
                        .ops = group.ops.size(),
                        .gainUs = plans.gainOf(*other)};
    llvm::DenseSet<Operation *> own(llvm::from_range, group.ops);
    for (tfl::Operator op : group.ops)
      if (StringRef kind = tfl::displayKind(op); !llvm::is_contained(cause.kinds, kind))
        cause.kinds.push_back(kind.str());
    plans.module->walk([&](tfl::Operator op) {
      if (plans.isPlaced(op) && Replanner::deviceOf(base, op) == system.host &&
          (own.contains(op) || Replanner::deviceOf(*other, op) != system.host))
        cause.heldOps.push_back({tfl::displayKind(op).str(), tfl::opName(op).str(),
                                 /*onlyFollows=*/!own.contains(op)});
    });
    return cause;
  }

  void addJointCause(const JointGroup &group, std::vector<report::Cause> &causes,
                     bool choosesFormats) {
    constexpr double kWorthSaying = 1.5;
    const auto &[all, leader, floats] = group;
    std::optional<report::Cause> joint = causeOf(all);
    if (!joint || llvm::any_of(causes, [&](const report::Cause &own) {
          return own.device == all.device && kWorthSaying * own.gainUs > joint->gainUs;
        }))
      return;
    joint->isJoint = true;
    joint->remedy = remedyFor(*leader, choosesFormats);
    if (floats)
      joint->remedy += "; and for the float ops, " + remedyFor(*floats, choosesFormats);
    auto smaller = [&](const report::Cause &own) { return own.gainUs < joint->gainUs; };
    causes.insert(llvm::find_if(causes, smaller), std::move(*joint));
  }

  std::string remedyFor(const Group &group, bool choosesFormats) {
    StringRef name = system.devices[group.device].name;
    auto attributeOf = [&](tfl::Operator op, StringRef key) {
      return plans.attributes.lookup(op).get(key);
    };
    auto anyOp = [&](StringRef key) {
      return llvm::any_of(group.ops, [&](tfl::Operator op) { return attributeOf(op, key); });
    };
    for (tfl::Operator op : group.ops)
      if (auto devices = dyn_cast_or_null<ArrayAttr>(attributeOf(op, tfl::kNeedsFixedSizes));
          devices && llvm::is_contained(devices, StringAttr::get(op.getContext(), name)))
        return "fix the inputs' sizes with --input-shape, if they are never resized";
    if (group.isOfFloats && anyOp(tfl::kWidened))
      return "lower --min-snr, since the accuracy floor keeps it float";
    if (auto reason =
            dyn_cast_or_null<StringAttr>(attributeOf(group.ops.front(), tfl::kStaysFloat));
        reason && group.isOfFloats)
      return "change the model, since quantization leaves it float: " + reason.str();
    if (group.isOfFloats)
      return choosesFormats ? "pass --calibration if you have not, or force --quantize=int8"
                            : "quantize, with --precision=auto and --calibration";
    if (StringRef rewrite = disabledRewriteFor(group); !rewrite.empty())
      return llvm::all_of(plans.settings->rewrites, [](const auto &own) { return own.empty(); })
                 ? "turn rewrites on, so that " + rewrite.str() + " applies"
                 : "pass --enable-rewrite=" + rewrite.str();
    for (const auto &own :
         tfl::readRecords<tfl::CostedRewrite>(attributeOf(group.ops.front(), tfl::kCostedRewrites)))
      if (own.device == name)
        return "change the model, since " + own.rewrite.str() + " does not pay";
    StringRef rule = group.first->ruleId.rule;
    if (rule == "per_axis_weights")
      return "quantize the float model with --per-tensor";
    if (rule != "ops" && tfl::precisionOf(group.ops.front()) == tfl::kHybridPrecision)
      return "use the float model, or quantize its data too with --quantize=int8";
    if (group.first->isOfType && llvm::any_of(group.ops.front()->getResults(), tfl::isQuantized))
      return "let the format change, with --precision=auto";
    if (rule == "float_precision")
      return "pass --calibration if you have not, or rescale the model so that it fits f16";
    if (rule == "run_time_sizes")
      return "export the model so that no size depends on the input's values";
    return "change the model, or state the op in others with a decomposition";
  }

  /// Returns a rewrite that is off, and that would make the device take one of the first ops.
  StringRef disabledRewriteFor(const Group &group) const {
    // A rewrite may copy an op's weights, so trying all of a large model's ops takes seconds.
    constexpr size_t kMostOps = 4;
    PlacementSettings settings = *plans.settings;
    std::vector<EnabledRewrite> &enabled = settings.rewrites[group.device];
    size_t givenCount = enabled.size();
    for (const Rewrite *rewrite : settings.catalog->builtIns())
      if (!isAmong(enabled, rewrite->name) && !rewrite->isForSpeed)
        enabled.push_back({rewrite, RewriteUse::On});
    ScopedDiagnosticHandler silent(plans.module->getContext(),
                                   [](Diagnostic &) { return success(); });
    Legalizer legalizer(settings, subgraphs ? &*subgraphs : nullptr);
    for (tfl::Operator op : ArrayRef(group.ops).take_front(kMostOps)) {
      std::optional<Refusal> refusal = legalizer.whyNot(op, group.device);
      for (EnabledRewrite own : ArrayRef(enabled).drop_front(givenCount)) {
        if (!refusal || !Legalizer::mayHelp(*own.rewrite, *refusal))
          continue;
        SmallVector<tfl::Operator> ops = own.rewrite->opsWith(op);
        if (!ops.empty() && legalizer.rewriteForDevice(group.device, *own.rewrite, ops))
          return own.rewrite->name;
      }
    }
    return "";
  }

  static bool isAmong(ArrayRef<EnabledRewrite> enabled, StringRef name) {
    return llvm::any_of(enabled, [&](EnabledRewrite own) { return own.rewrite->name == name; });
  }

  Replanner &plans;
  const Placement &base;
  const System &system;
  std::optional<tfl::Subgraphs> subgraphs;
  llvm::DenseSet<Value> sizedAtRunTime;
};

} // namespace

bool isSmallEnoughForCauses(ModuleOp module) { return opCountOf(module) * kLeastSolves <= kWork; }

bool hasRefusals(const report::Plan &plan) {
  return llvm::any_of(plan.subgraphs, [](const report::Subgraph &subgraph) {
    return llvm::any_of(subgraph.ops, [](const report::Op &op) { return !op.unsupported.empty(); });
  });
}

std::vector<report::Cause> findCauses(ModuleOp module, const PlacementSettings &settings,
                                      bool isThorough) {
  size_t solves = isThorough ? kThoroughSolves
                             : std::clamp(kWork / std::max<size_t>(opCountOf(module), 1),
                                          kLeastSolves, kMostSolves);
  Replanner plans(module, settings, Replanner::BestSerial);
  if (!plans.base)
    return {};
  // The summary does without the last proofs. That can only understate a gain.
  solver::Options options = plans.settings->solver;
  if (!isThorough)
    options.workLimit = std::min(options.workLimit, kQuickWorkLimit);
  return CauseFinder(plans, *plans.base).run(solves, options, settings.formats.has_value());
}

} // namespace tac
