#include "cost_models/Measurements.h"

#include "cost_models/OpKey.h"
#include "dialect/ElementTypes.h"
#include "dialect/Placement.h"
#include "targets/ConfigFiles.h"

#include <cmath>

using namespace mlir;

namespace tac {

SmallVector<StringRef> precisionNames() {
  SmallVector<StringRef> names(tfl::elementNames());
  names.push_back(tfl::kHybridPrecision);
  return names;
}

static std::string withoutSpaces(std::string key) {
  llvm::erase(key, ' ');
  return key;
}

Measurements::Fit Measurements::Fit::read(const Json &json, const OpScope &scope) {
  json.expectKeys({"precision", "when", "terms", "samples", "median_error"});
  Fit fit;
  if (Json value = json["precision"]) {
    SmallVector<StringRef> names = precisionNames();
    fit.precision = names[value.oneOf(names, "precision")];
  }
  if (Json value = json["when"])
    fit.condition = scope.readExpression(value);
  for (const char *note : {"samples", "median_error"})
    if (Json value = json[note])
      value.nonNegative();
  for (const auto &[text, factor] : json["terms"].members())
    if (std::optional<tfl::Expression> term = scope.parseExpression(text, factor))
      fit.terms.emplace_back(std::move(*term), factor.number());
  if (fit.terms.empty())
    json.fail(R"(needs "terms", such as {"1": 2.5, "op.macs": 0.0001})");
  return fit;
}

Measurements Measurements::read(const Json &costModel, MLIRContext &context) {
  Measurements result;
  if (!costModel["measurements"] && !costModel["fits"])
    return result;
  std::vector<StringRef> builtins = tfl::builtinNames(context);
  for (const auto &[builtin, table] : opEntries(costModel["measurements"], builtins))
    for (const auto &[key, time] : table.members()) {
      if (!StringRef(key).contains("->"))
        time.fail("is not the key of an op; tac-opt MODEL --list-ops prints those");
      result.tables[builtin][withoutSpaces(key)] = time.nonNegative();
    }
  for (const auto &[builtin, list] : opEntries(costModel["fits"], builtins))
    for (const Json &fit : list.elements())
      result.fits[builtin].push_back(Fit::read(fit, {builtin, context}));
  return result;
}

std::optional<double> Measurements::measured(tfl::Operator op) const {
  auto table = tables.find(op.getBuiltinName());
  if (table == tables.end())
    return std::nullopt;
  auto entry = table->second.find(withoutSpaces(keyOf(op)));
  return entry == table->second.end() ? std::nullopt : std::optional(entry->second);
}

std::optional<double> Measurements::Fit::evaluate(const tfl::EvaluationContext &evaluation) const {
  if (condition && !condition->evaluate(evaluation).isTrue())
    return std::nullopt;
  double sum = 0;
  for (const auto &[term, factor] : terms)
    sum += factor * term.evaluate(evaluation).number().value_or(NAN);
  return std::isfinite(sum) && sum >= 0 ? std::optional(sum) : std::nullopt;
}

bool Measurements::looksAtNeighbours(StringRef builtin) const {
  auto own = fits.find(builtin);
  return own != fits.end() && llvm::any_of(own->second, [](const Fit &fit) {
           return (fit.condition && fit.condition->looksAtNeighbours()) ||
                  llvm::any_of(fit.terms,
                               [](const auto &term) { return term.first.looksAtNeighbours(); });
         });
}

std::optional<double> Measurements::fitted(const tfl::EvaluationContext &evaluation) const {
  tfl::Operator op = evaluation.op;
  auto own = fits.find(op.getBuiltinName());
  if (own == fits.end())
    return std::nullopt;
  StringRef precision = tfl::precisionOf(op);
  for (const Fit &fit : own->second)
    if (fit.precision.empty() || fit.precision == precision)
      if (std::optional<double> time = fit.evaluate(evaluation))
        return time;
  return std::nullopt;
}

} // namespace tac
