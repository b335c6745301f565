#include "cost_models/CostModel.h"

#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/Work.h"
#include "support/Error.h"
#include "targets/ConfigFiles.h"

#include <cmath>

using namespace mlir;

namespace tac {

static constexpr std::array<StringRef, 6> kEntryKeys = {
    "fixed_us", "us_per_output_element", "gmac_per_s", "gb_per_s", "formula_us", "precisions"};

void CostModel::Terms::read(const Json &json, const OpScope &scope) {
  if (Json value = json["formula_us"])
    formulaUs = scope.readExpression(value);
  if (Json value = json["fixed_us"])
    fixedUs = value.nonNegative();
  if (Json value = json["us_per_output_element"])
    usPerOutputElement = value.nonNegative();
  if (Json value = json["gmac_per_s"])
    gmacPerSecond = value.positive();
  if (Json value = json["gb_per_s"])
    gbPerSecond = value.positive();
}

CostModel::Entry CostModel::readEntry(const Json &json, const OpScope &scope) {
  json.expectKeys(kEntryKeys);
  Entry entry;
  entry.terms.read(json, scope);
  if (!json["precisions"])
    return entry;
  json["precisions"].expectKeys(precisionNames());
  for (const auto &[precision, terms] : json["precisions"].members()) {
    terms.expectKeys(ArrayRef(kEntryKeys).drop_back());
    (entry.byPrecision[precision] = entry.terms).read(terms, scope);
  }
  return entry;
}

CostModel CostModel::read(const Json &json, MLIRContext &context) {
  expectConfigKeys(json, {"estimated", "expands_weights", "launch_us", "default", "ops",
                          "measurements", "fits", "profile", "function"});
  CostModel model;
  model.where = json.place();
  model.measurements = Measurements::read(json, context);
  json["profile"].members();
  model.function = decltype(model.function)::read(json["function"]);
  if (Json value = json["estimated"])
    model.estimated = value.boolean();
  if (Json value = json["expands_weights"])
    model.expandsWeights = value.boolean();
  if (Json value = json["launch_us"])
    model.launchUs = value.nonNegative();
  if (Json entry = json["default"])
    model.fallback = readEntry(entry, {"", context});
  for (const auto &[name, entry] : opEntries(json["ops"], tfl::builtinNames(context)))
    model.entries[name] = readEntry(entry, {name, context});
  return model;
}

bool CostModel::hasPerOpCosts() const {
  auto hasFormula = [](const auto &entry) { return entry.second.formulaUs.has_value(); };
  return !entries.empty() || !measurements.empty() || function.call ||
         (fallback &&
          (fallback->terms.formulaUs || llvm::any_of(fallback->byPrecision, hasFormula)));
}

bool CostModel::hasCostsFor(StringRef precision) const {
  auto isListed = [&](const auto &entry) { return entry.second.byPrecision.contains(precision); };
  return (fallback && fallback->byPrecision.contains(precision)) ||
         llvm::any_of(entries, isListed) || measurements.hasFitFor(precision);
}

CostModel::Coverage CostModel::coverageOf(StringRef builtin) const {
  if (entries.contains(builtin))
    return Coverage::Own;
  if (fallback)
    return Coverage::Default;
  return !function.name.empty() || measurements.hasAnyFor(builtin) ? Coverage::Partial
                                                                   : Coverage::None;
}

StringRef nameOf(CostSource source) {
  static constexpr std::array<StringRef, 4> kNames = {"measurement", "plugin", "fit", "formula"};
  return kNames[static_cast<size_t>(source)];
}

CostSource CostModel::sourceFor(tfl::Operator op) const {
  if (measurements.measured(op))
    return CostSource::Measurement;
  if (function.call && function.call(op))
    return CostSource::Plugin;
  return measurements.fitted({op}) ? CostSource::Fit : CostSource::Formula;
}

llvm::Expected<double> CostModel::microseconds(tfl::Operator op,
                                               tfl::NeighbourQueries *queries) const {
  if (std::optional<double> time = measurements.measured(op))
    return *time;
  if (function.call && queries)
    queries->addAllAround(op);
  if (std::optional<double> time = function.call ? function.call(op) : std::nullopt) {
    if (!std::isfinite(*time) || *time < 0)
      return makeError("the function of {0} gives {1}, not a time; fix its plugin", where, *time);
    return *time;
  }
  tfl::EvaluationContext evaluation{.op = op, .queries = queries};
  if (std::optional<double> time = measurements.fitted(evaluation))
    return *time;
  return byFormula(evaluation);
}

const CostModel::Entry *CostModel::entryFor(StringRef builtin) const {
  if (auto own = entries.find(builtin); own != entries.end())
    return &own->second;
  return fallback ? &*fallback : nullptr;
}

bool CostModel::looksAtNeighbours(StringRef builtin) const {
  if (function.call || measurements.looksAtNeighbours(builtin))
    return true;
  auto looks = [](const Terms &terms) {
    return terms.formulaUs && terms.formulaUs->looksAtNeighbours();
  };
  const Entry *entry = entryFor(builtin);
  return entry && (looks(entry->terms) || llvm::any_of(entry->byPrecision, [&](const auto &p) {
                     return looks(p.second);
                   }));
}

/// Returns how much larger the op's weights are as f32.
static double bytesAddedByExpanding(tfl::Operator op) {
  double added = 0;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    if (tensor.role == tfl::Role::Weights)
      added += (sizeof(float) * tfl::elementCount(tensor.value)) - tfl::byteSize(tensor.value);
  });
  return added;
}

llvm::Expected<double> CostModel::byFormula(const tfl::EvaluationContext &evaluation) const {
  tfl::Operator op = evaluation.op;
  const Entry *entry = entryFor(op.getBuiltinName());
  if (!entry)
    return makeError(R"({0} has no cost for it; add "default", or an entry under "ops")", where);
  auto precise = entry->byPrecision.empty() ? entry->byPrecision.end()
                                            : entry->byPrecision.find(tfl::precisionOf(op));
  const Terms &terms = precise == entry->byPrecision.end() ? entry->terms : precise->second;

  double formula = 0;
  if (terms.formulaUs) {
    tfl::Datum value = terms.formulaUs->evaluate(evaluation);
    formula = value.number().value_or(-1);
    if (!std::isfinite(formula) || formula < 0)
      return makeError("the formula_us of {0} gives {1}, not a time ({2}); cover that case in it",
                       where, value.text(), terms.formulaUs->explain({op}));
  }

  // Rates are in billions per second, which is thousands per microsecond.
  auto timeFor = [](double amount, double rate) { return rate == 0 ? 0 : amount / (rate * 1000); };
  tfl::Workload work = tfl::workloadOf(op);
  if (expandsWeights && work.multiplyAccumulates > 0 && tfl::isHybrid(op))
    work.bytesTouched += bytesAddedByExpanding(op);
  return terms.fixedUs + formula + (terms.usPerOutputElement * work.outputElements) +
         std::max(timeFor(work.multiplyAccumulates, terms.gmacPerSecond),
                  timeFor(work.bytesTouched, terms.gbPerSecond));
}

} // namespace tac
