#include "report/Plan.h"
#include "study/Studies.h"
#include "support/Error.h"
#include "support/Json.h"
#include "support/MappedFile.h"
#include "support/Text.h"

#include <map>

using llvm::formatv;
using llvm::StringRef;
using llvm::json::Object;
using tac::report::Column;

namespace tac::study {

namespace {

/// Identifies an op across plans: its subgraph, its name, and the number of earlier ops with that
/// name.
using OpIdentity = std::tuple<size_t, std::string, size_t>;

struct StoredOp {
  std::string kind, device, precision;
  double costUs = 0;
};

struct StoredPlan {
  double totalUs = 0;
  /// A plan that is not for throughput takes one frame at a time.
  std::optional<double> periodUs;
  std::vector<OpIdentity> order;
  std::map<OpIdentity, StoredOp> ops;
  /// The components of the total time, summed over all runs.
  std::map<std::string, double> parts;
};

llvm::Expected<StoredPlan> readPlan(StringRef path) {
  TAC_ASSIGN(std::unique_ptr<llvm::MemoryBuffer> file, mapFile(path));
  TAC_ASSIGN(Json json, Json::parse(file->getBuffer(), path));
  if (!json["subgraphs"] || !json["total_us"])
    return makeError("{0}: this is not a plan; write one with tac-opt --report=FILE.json",
                     printable(path));
  if (json["version"].integer(1) != 1)
    json["version"].fail("this tac-study reads version 1; upgrade it");
  StoredPlan plan{json["total_us"].nonNegative()};
  for (auto [index, subgraph] : llvm::enumerate(json["subgraphs"].elements())) {
    double runs = subgraph["runs"].nonNegative();
    std::map<std::string, size_t> counts;
    for (const Json &op : subgraph["ops"].elements()) {
      std::string name = op["name"].string();
      StoredOp &own = plan.ops[plan.order.emplace_back(index, name, counts[name]++)];
      own = {op[op["custom_code"] ? "custom_code" : "op"].string(), op["device"].string(),
             op["precision"].string(), op["cost_us"].nonNegative()};
      plan.parts["Ops on " + own.device] += own.costUs * runs;
    }
    for (const Json &partition : subgraph["partitions"].elements())
      plan.parts["Launches"] += partition["launch_us"].nonNegative() * runs;
    for (const Json &move : subgraph["transfers"].elements())
      plan.parts["Moves"] += move["cost_us"].nonNegative() * runs;
  }
  if (Json period = json["period_us"])
    plan.periodUs = period.nonNegative();
  TAC_TRY(json.takeError());
  return plan;
}

Object rowOf(const OpIdentity &identity, const StoredOp *before, const StoredOp *after) {
  StringRef change = !before                                 ? "added"
                     : !after                                ? "removed"
                     : before->device != after->device       ? "moved"
                     : before->kind != after->kind           ? "rewritten"
                     : before->precision != after->precision ? "retyped"
                                                             : "repriced";
  Object row{{"subgraph", std::get<0>(identity)},
             {"name", std::get<1>(identity)},
             {"change", change},
             {"change_us", (after ? after->costUs : 0) - (before ? before->costUs : 0)}};
  for (auto [key, op] : {std::pair{"before", before}, {"after", after}})
    if (op)
      row[key] = formatv("{0} {1} on {2}", op->precision, op->kind, op->device).str();
  return row;
}

} // namespace

llvm::Expected<report::Study> diff(StringRef beforePath, StringRef afterPath) {
  TAC_ASSIGN(StoredPlan before, readPlan(beforePath));
  TAC_ASSIGN(StoredPlan after, readPlan(afterPath));
  report::Table ops{"rows",
                    "Ops that differ",
                    {{"subgraph", "Subgraph", Column::Number},
                     {"name", "Name"},
                     {"change", "Change"},
                     {"before", "Before"},
                     {"after", "After"},
                     {"change_us", "Cost", Column::Microseconds}}};
  std::vector<Object> repriced;
  for (const OpIdentity &identity : before.order) {
    const StoredOp &old = before.ops[identity];
    auto match = after.ops.find(identity);
    const StoredOp *own = match == after.ops.end() ? nullptr : &match->second;
    if (!own || std::tie(old.kind, old.device, old.precision) !=
                    std::tie(own->kind, own->device, own->precision))
      ops.rows.push_back(rowOf(identity, &old, own));
    else if (old.costUs != own->costUs)
      repriced.push_back(rowOf(identity, &old, own));
  }
  for (const OpIdentity &identity : after.order)
    if (!before.ops.contains(identity))
      ops.rows.push_back(rowOf(identity, nullptr, &after.ops[identity]));

  report::Study study{"diff", formatv("From {0} to {1}", beforePath, afterPath)};
  study.notes.push_back(formatv("The predicted latency goes from {0} to {1}.",
                                report::duration(before.totalUs), report::duration(after.totalUs)));
  if (before.periodUs || after.periodUs)
    study.notes.push_back(formatv("The predicted period goes from {0} to {1}.",
                                  report::duration(before.periodUs.value_or(before.totalUs)),
                                  report::duration(after.periodUs.value_or(after.totalUs))));
  study.notes.push_back(formatv("The decision differs for {0}, and only the cost for {1}.",
                                counted(ops.rows.size(), "op"), repriced.size()));
  llvm::append_range(ops.rows, repriced);

  report::Table totals{"totals",
                       "Where the time goes",
                       {{"part", "Part"},
                        {"before_us", "Before", Column::Microseconds},
                        {"after_us", "After", Column::Microseconds},
                        {"change_us", "Change", Column::Microseconds}}};
  for (const auto &[part, us] : after.parts)
    before.parts.try_emplace(part, 0);
  for (const auto &[part, us] : before.parts)
    totals.rows.push_back(Object{{"part", part},
                                 {"before_us", us},
                                 {"after_us", after.parts[part]},
                                 {"change_us", after.parts[part] - us}});
  study.tables = {std::move(ops), std::move(totals)};
  return study;
}

} // namespace tac::study
