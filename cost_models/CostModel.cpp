#include "cost_models/CostModel.h"

#include "dialect/ElementTypes.h"
#include "dialect/Placement.h"
#include "dialect/Work.h"
#include "targets/ConfigFiles.h"

using namespace mlir;

namespace tac {

static constexpr std::array<StringRef, 5> kEntryKeys = {"fixed_us", "us_per_output_element",
                                                        "gmac_per_s", "gb_per_s", "precisions"};

void CostModel::Terms::read(const Json &json) {
  if (Json value = json["fixed_us"])
    fixedUs = value.nonNegative();
  if (Json value = json["us_per_output_element"])
    usPerOutputElement = value.nonNegative();
  if (Json value = json["gmac_per_s"])
    gmacPerSecond = value.positive();
  if (Json value = json["gb_per_s"])
    gbPerSecond = value.positive();
}

CostModel::Entry CostModel::readEntry(const Json &json) {
  json.expectKeys(kEntryKeys);
  Entry entry;
  entry.terms.read(json);
  if (!json["precisions"])
    return entry;
  SmallVector<StringRef> precisions(tfl::elementNames());
  precisions.push_back(tfl::kHybridPrecision);
  json["precisions"].expectKeys(precisions);
  for (const auto &[precision, terms] : json["precisions"].members()) {
    terms.expectKeys(ArrayRef(kEntryKeys).drop_back());
    (entry.byPrecision[precision] = entry.terms).read(terms);
  }
  return entry;
}

CostModel CostModel::read(const Json &json, MLIRContext &context) {
  json.expectKeys({"version", "description", "estimated", "launch_us", "default", "ops"});
  checkConfigVersion(json);
  if (Json description = json["description"])
    description.string();
  CostModel model;
  model.where = json.place();
  if (Json value = json["estimated"])
    model.estimated = value.boolean();
  if (Json value = json["launch_us"])
    model.launchUs = value.nonNegative();
  if (Json entry = json["default"])
    model.fallback = readEntry(entry);
  for (const auto &[name, entry] : opEntries(json["ops"], tfl::builtinNames(context)))
    model.entries[name] = readEntry(entry);
  return model;
}

std::optional<double> CostModel::microseconds(tfl::Operator op) const {
  const Entry *entry = fallback ? &*fallback : nullptr;
  if (auto own = entries.find(op.getBuiltinName()); own != entries.end())
    entry = &own->second;
  if (!entry)
    return std::nullopt;
  auto precise = entry->byPrecision.empty() ? entry->byPrecision.end()
                                            : entry->byPrecision.find(tfl::precisionOf(op));
  const Terms &terms = precise == entry->byPrecision.end() ? entry->terms : precise->second;

  // A billion per second is a thousand per microsecond.
  auto timeFor = [](double amount, double rate) { return rate == 0 ? 0 : amount / (rate * 1000); };
  tfl::Workload work = tfl::workloadOf(op);
  return terms.fixedUs + (terms.usPerOutputElement * work.outputElements) +
         std::max(timeFor(work.multiplyAccumulates, terms.gmacPerSecond),
                  timeFor(work.bytesTouched, terms.gbPerSecond));
}

} // namespace tac
