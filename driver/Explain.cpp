#include "driver/Explain.h"

#include "dialect/Constants.h"
#include "dialect/SourceOps.h"
#include "dialect/TensorFacts.h"
#include "driver/Replanner.h"
#include "support/Error.h"
#include "support/Text.h"
#include "transforms/placement/ViolatedLimits.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using llvm::formatv;
using tac::report::duration;

namespace tac {

namespace {

// Each explained op and each lifted rule needs another solve, so their numbers are capped.
constexpr size_t kMaxOps = 12, kMaxRules = 32;

std::string describe(tfl::Operator op) {
  if (!tfl::opName(op).empty())
    return printable(tfl::displayKind(op)) + " " + quote(tfl::opName(op));
  auto siblings = op->getBlock()->getOps<tfl::Operator>();
  return formatv("{0} at index {1}", printable(tfl::displayKind(op)),
                 std::distance(siblings.begin(), llvm::find(siblings, op)));
}

class Explainer {
public:
  Explainer(Replanner &plans, raw_ostream &out)
      : plans(plans), base(*plans.base), system(plans.settings->system), out(out) {}

  void explain(tfl::Operator op) {
    if (!plans.isPlaced(op)) {
      out << describe(op) << " only expands a constant. It is free, and goes where it is read.\n";
      return;
    }
    const solver::Choice &choice = choiceFor(base, op);
    out << describe(op) << " runs on " << system.devices[choice.device].name << " in "
        << duration(toMicroseconds(choice.cost));
    if (StringAttr rewrite =
            base.model.variants[base.model.nodes.at(op)][choice.variant].rewrite.rewrite)
      out << ", rewritten by " << printable(rewrite);
    out << ".\n";
    for (int device = 0; device < system.deviceCount(); ++device)
      if (device != choice.device)
        out << "  " << system.devices[device].name << ": " << whyNotOn(op, device) << '\n';
  }

private:
  std::string whyNotOn(tfl::Operator op, int device) {
    int node = base.model.nodes.at(op);
    if (auto excluded = base.model.exclusions.find({node, device});
        excluded != base.model.exclusions.end())
      return printable(excluded->second) + ".";
    auto reasons = plans.attributes[op].getAs<DictionaryAttr>(tfl::kUnsupported);
    auto reason = reasons ? reasons.getAs<StringAttr>(system.devices[device].name) : nullptr;
    if (!reason)
      return "supported, but " + forcing(node, device) + "." + cause(op, device);
    std::string text = "refused: " + printable(reason) + ".";
    if (auto resized = plans.attributes[op].getAs<ArrayAttr>(tfl::kNeedsFixedSizes);
        resized &&
        llvm::is_contained(resized, StringAttr::get(op.getContext(), system.devices[device].name)))
      text += " It could run there with --input-shape.";
    if (llvm::is_contained(llvm::map_range(base.model.problem.nodes[node].choices,
                                           [](const solver::Choice &c) { return c.device; }),
                           device))
      text += " A rewrite would fit, but " + forcing(node, device) + ".";
    auto own = llvm::find_if(plans.refusals, [&](const RefusedOps &refused) {
      return refused.ruleId.device == device && llvm::is_contained(refused.ops, op);
    });
    return text + (own == plans.refusals.end() ? cause(op, device) : effect(op, *own));
  }

  std::string forcing(int node, int device) const {
    ModelProblem model = base.model;
    for (solver::Choice &choice : model.problem.nodes[node].choices)
      choice.isAllowed &= choice.device == device;
    solver::Solution forced = solver::solve(model.problem, plans.settings->solver);
    scheduleDevices(model, *plans.settings, forced);
    if (!forced.plan)
      return "no plan with it there meets " + describeLimits(forced, system);
    double extra = toMicroseconds(forced.cost()) - totalMicroseconds(base);
    if (extra == 0)
      return "it is no faster there";
    return formatv("forcing it there costs {0} {1}", duration(std::abs(extra)),
                   extra > 0 ? "more" : "less, in a plan that the search missed");
  }

  /// Describes how the plan would change if the rule that refuses the op were lifted.
  std::string effect(tfl::Operator op, const RefusedOps &own) {
    const std::optional<Placement> &other = plans.without({own.ruleId});
    int device = own.ruleId.device;
    if (!other || Replanner::deviceOf(*other, op) != device || plans.gainOf(*other) <= 0)
      return " Lifting that rule alone would not move it.";
    size_t followers = llvm::count_if(llvm::make_first_range(base.model.nodes), [&](Operation *o) {
      return Replanner::deviceOf(*other, o) == device && Replanner::deviceOf(base, o) != device &&
             !llvm::is_contained(own.ops, cast<tfl::Operator>(o));
    });
    return formatv(" This is a root cause: lifting that rule for {0} would save {1}, and {2} would "
                   "follow.",
                   printable(own.ruleId.kind), duration(plans.gainOf(*other)),
                   counted(followers, "other op"));
  }

  /// Names the other refusals that keep the op off the device. Empty if there are none.
  std::string cause(tfl::Operator op, int device) {
    auto candidates =
        plans.costliest([&](const RefusedOps &o) { return o.ruleId.device == device; });
    auto movesOp = [&](const std::vector<RuleId> &ruleIds) {
      const std::optional<Placement> &other = plans.without(ruleIds);
      return other && Replanner::deviceOf(*other, op) == device && plans.gainOf(*other) > 0;
    };
    std::vector<RuleId> all;
    for (auto [rank, candidate] : llvm::enumerate(candidates)) {
      if (rank < kMaxRules && movesOp({candidate->ruleId}))
        return formatv(" It only follows {0}{1}, where {2}.", describe(candidate->ops.front()),
                       candidate->ops.size() > 1
                           ? formatv(" and {0} like it", candidate->ops.size() - 1).str()
                           : "",
                       printable(candidate->reason));
      all.push_back(candidate->ruleId);
    }
    if (all.size() < 2 || !movesOp(all))
      return "";
    llvm::SetVector<StringRef> kinds;
    for (const RuleId &ruleId : all)
      kinds.insert(ruleId.kind);
    return " It only follows the refusals of " + printable(llvm::join(kinds, ", ")) +
           " taken together.";
  }

  Replanner &plans;
  const Placement &base;
  const System &system;
  raw_ostream &out;
};

llvm::Expected<SmallVector<tfl::Operator>> select(ModuleOp module, StringRef selector) {
  SmallVector<tfl::Operator> all;
  module.walk([&](tfl::Operator op) { all.push_back(op); });
  auto ops =
      llvm::filter_to_vector(all, [&](tfl::Operator op) { return tfl::opName(op) == selector; });
  if (ops.empty())
    ops =
        llvm::filter_to_vector(all, [&](tfl::Operator op) { return tfl::isOfKind(op, selector); });
  auto isNamed = [&](const tfl::SourceOp &source) {
    return source.name == selector || source.isOfKind(selector);
  };
  if (ops.empty())
    ops = llvm::filter_to_vector(all,
                                 [&](tfl::Operator op) { return tfl::anySourceOp(op, isNamed); });
  if (!ops.empty() || tfl::anySourceOp(module, isNamed))
    return ops;
  std::optional<Pattern> pattern = llvm::expectedToOptional(Pattern::parse(selector));
  if (pattern)
    ops = llvm::filter_to_vector(
        all, [&](tfl::Operator op) { return pattern->matches(tfl::opName(op)); });
  auto isSelected = [&](const tfl::SourceOp &source) {
    return pattern && pattern->matches(source.name);
  };
  if (ops.empty())
    ops = llvm::filter_to_vector(
        all, [&](tfl::Operator op) { return tfl::anySourceOp(op, isSelected); });
  if (!ops.empty() || tfl::anySourceOp(module, isSelected))
    return ops;
  if (!pattern)
    return makeError("--explain={0} is no op's name or kind, and no valid pattern",
                     printable(selector));
  llvm::SetVector<StringRef> names;
  for (tfl::Operator op : all)
    names.insert_range(std::array{tfl::displayKind(op), tfl::opName(op)});
  return makeError("--explain={0} is no op's name or kind, and matches no name; {1}",
                   printable(selector), suggest(selector, names.getArrayRef()));
}

} // namespace

llvm::Expected<std::string> explain(ModuleOp module, const SharedSettings &settings,
                                    ArrayRef<std::string> selectors) {
  Replanner plans(module, *settings, Replanner::AsPlanned);
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const std::string &selector : selectors) {
    TAC_ASSIGN(SmallVector<tfl::Operator> ops, select(*plans.module, selector));
    if (ops.empty())
      out << quote(selector) << " was removed by simplification; --simplify=off keeps it.\n";
    // If there is no plan, explain nothing: the placement pipeline reports that error.
    for (tfl::Operator op : ArrayRef(ops).take_front(plans.base ? kMaxOps : 0))
      Explainer(plans, out).explain(op);
    if (ops.size() > kMaxOps)
      out << ops.size() - kMaxOps << " more match " << quote(selector) << "; name fewer.\n";
  }
  return text;
}

std::vector<report::Fallback> rankFallbacks(ModuleOp module, const SharedSettings &settings) {
  Replanner plans(module, *settings, Replanner::BestSerial);
  std::vector<report::Fallback> fallbacks;
  int host = settings->system.host;
  auto holdsOpOnHost = [&](const RefusedOps &own) {
    return own.ruleId.device != host && llvm::any_of(own.ops, [&](tfl::Operator op) {
             return !plans.isPlaced(op) || Replanner::deviceOf(*plans.base, op) == host;
           });
  };
  for (const RefusedOps *own : plans.costliest(holdsOpOnHost)) {
    report::Fallback &row =
        fallbacks.emplace_back(own->ruleId.device, own->ruleId.kind, own->reason, own->ops.size(),
                               plans.microsecondsOf(*own));
    if (fallbacks.size() <= kMaxRules)
      if (const std::optional<Placement> &other = plans.without({own->ruleId}))
        row.gainUs = std::max(plans.gainOf(*other), 0.0);
  }
  llvm::sort(fallbacks, [](const report::Fallback &a, const report::Fallback &b) {
    return std::tie(b.gainUs, b.opsUs, a.device, a.kind, a.reason) <
           std::tie(a.gainUs, a.opsUs, b.device, b.kind, b.reason);
  });
  return fallbacks;
}

} // namespace tac
