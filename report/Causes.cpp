// Says why ops are not on an accelerator: first the refusals that cost time, and then the rest.
#include "report/Plan.h"

#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>

namespace tac::report {

using llvm::formatv;

/// Ops by kind and name.
using OpSet = std::set<std::pair<llvm::StringRef, llvm::StringRef>>;

static constexpr size_t kMostCauses = 4;

std::string fallbackReason(const Plan &plan, const Op &op) {
  std::vector<std::string> clauses;
  for (auto [index, device] : llvm::enumerate(plan.devices)) {
    if (std::cmp_equal(index, plan.host))
      continue;
    std::string reason = "supported, but not chosen";
    if (plan.strategy == solver::Strategy::Optimal)
      reason = device.mayBeFull ? "supported, but no faster within its limits"
                                : "supported, but no faster overall";
    for (const auto &[refuser, text] :
         llvm::concat<const Reasons::value_type>(op.unsupported, op.excluded))
      reason = std::cmp_equal(refuser, index) ? text : reason;
    auto isOwn = [&](const auto &entry) { return std::cmp_equal(entry.first, index); };
    if (const auto *candidate = llvm::find_if(op.costedRewrites, isOwn);
        candidate != op.costedRewrites.end() && llvm::any_of(op.unsupported, isOwn) &&
        llvm::none_of(op.excluded, isOwn) && plan.strategy == solver::Strategy::Optimal)
      reason += ", and " + candidate->second + " does not pay" +
                (device.mayBeFull ? " within its limits" : "");
    clauses.push_back(device.name + ": " + printable(reason));
  }
  return clauses.empty() ? "there is no other device" : llvm::join(clauses, "; ");
}

static std::string subjectOf(const Cause &cause) {
  constexpr size_t kMostKinds = 4;
  if (cause.kinds.size() == 1)
    return formatv("{0} {1}", cause.ops, printable(cause.kinds.front()));
  std::string kinds = llvm::join(llvm::ArrayRef(cause.kinds).take_front(kMostKinds), ", ");
  if (cause.kinds.size() > kMostKinds)
    kinds += " and " + counted(cause.kinds.size() - kMostKinds, "more kind");
  return formatv("{0} ({1})", counted(cause.ops, "op"), printable(kinds));
}

/// Returns the ops on the host that the causes account for.
static OpSet writeGains(const Plan &plan, llvm::raw_ostream &out) {
  llvm::ArrayRef<Cause> shown = llvm::ArrayRef(plan.causes).take_front(kMostCauses);
  if (shown.empty())
    return {};
  out << "\nRefusals, by the time that the plan would gain without each:\n";
  OpSet held;
  for (const Cause &cause : shown) {
    out << formatv("  {0,9}  {1} refuses {2}", duration(cause.gainUs),
                   plan.devices[cause.device].name, subjectOf(cause));
    if (cause.isJoint)
      out << ", taken together. For " << printable(cause.kinds.front());
    out << ": " << printable(cause.reason) << ".\n";
    out.indent(13) << "Remedy: " << printable(cause.remedy) << ".\n";
    for (const Cause::HeldOp &op : cause.heldOps)
      if (!op.onlyFollows)
        held.emplace(op.kind, op.name);
  }
  // Names may repeat or be absent, so the ops are counted in the plan.
  OpSet following;
  for (const Cause &cause : shown)
    for (const Cause::HeldOp &op : cause.heldOps)
      if (!held.contains({op.kind, op.name}))
        following.emplace(op.kind, op.name);
  size_t count = 0;
  for (const Subgraph &subgraph : plan.subgraphs)
    count += llvm::count_if(subgraph.ops, [&](const Op &op) {
      return plan.fallsBack(op) && following.contains({op.kind(), op.name});
    });
  if (count != 0)
    out << formatv("  {0} on {1} only follow{2} them.\n", counted(count, "other op"),
                   plan.devices[plan.host].name, count == 1 ? "s" : "");
  held.merge(following);
  return held;
}

void writeCauses(const Plan &plan, llvm::raw_ostream &out) {
  struct Group {
    size_t ops = 0;
    double microseconds = 0;
  };
  OpSet explained = writeGains(plan, out);
  std::map<std::pair<std::string, std::string>, Group> groups;
  // Most ops have the same reasons as the previous op of their kind, so reuse its formatted text.
  llvm::StringMap<std::pair<const Op *, Group *>> lastOfKind;
  auto reasonsOf = [](const Op &op) {
    return std::tie(op.unsupported, op.excluded, op.costedRewrites);
  };
  for (const Subgraph &subgraph : plan.subgraphs)
    for (const Op &op : subgraph.ops) {
      if (!plan.fallsBack(op) || explained.contains({op.kind(), op.name}))
        continue;
      auto &[last, group] = lastOfKind[op.op];
      if (!last || reasonsOf(*last) != reasonsOf(op))
        group = &groups[{op.op, fallbackReason(plan, op)}];
      last = &op;
      ++group->ops;
      group->microseconds += op.costUs * static_cast<double>(subgraph.runs);
    }
  if (groups.empty() || plan.devices.size() == 1)
    return;
  auto sorted = llvm::to_vector(llvm::make_pointer_range(groups));
  llvm::sort(sorted, [](const auto *a, const auto *b) {
    return std::tie(b->second.microseconds, a->first) < std::tie(a->second.microseconds, b->first);
  });

  size_t most = plan.causes.empty() ? 5 : 2;
  out << formatv("\nWhy {0}ops stay on {1}:\n", plan.causes.empty() ? "" : "other ",
                 plan.devices[plan.host].name);
  size_t others = 0;
  for (auto [rank, group] : llvm::enumerate(sorted))
    if (rank < most)
      out << formatv("  {0,4} {1} - {2}\n", group->second.ops, printable(group->first.first),
                     group->first.second);
    else
      others += group->second.ops;
  if (others != 0)
    out << formatv("  {0,4} more; --report=plan.json has the reason for each\n", others);
}

} // namespace tac::report
