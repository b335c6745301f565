#include "study/Workers.h"
#include "support/Error.h"
#include "support/Text.h"

#include <cmath>

using llvm::ArrayRef;
using llvm::formatv;
using llvm::StringRef;
using llvm::json::Array;
using llvm::json::Object;
using tac::report::Column;

namespace tac::study {

namespace {

llvm::Error fillRow(LoadedModel &loaded, const System &system, solver::Strategy strategy,
                    Object &row) {
  TAC_ASSIGN(SharedSettings settings, loaded.settingsFor(system));
  TAC_ASSIGN(Placement placement, loaded.planUnder(settings, strategy));
  const solver::Solution &solution = placement.solution;
  double total = toMicroseconds(solution.cost());
  row["total_us"] = total;
  for (const solver::Baseline &baseline : solution.baselines)
    if (baseline.strategy == solver::Strategy::Host && total > 0)
      row["speedup"] = toMicroseconds(baseline.cost) / total;
  row["optimal"] = solution.isOptimal();
  size_t partitions = 0;
  for (const solver::SequenceScore &sequence : solution.score.sequences)
    partitions += sequence.partitions.size();
  row["partitions"] = partitions;
  row["placement"] = describeSplit(placement.model, planOf(placement), system);
  return llvm::Error::success();
}

Array rowsFor(LoadedModel &loaded, const System &system, ArrayRef<solver::Strategy> strategies) {
  Array rows;
  for (solver::Strategy strategy : strategies) {
    Object row{{"model", validUtf8(loaded.path)},
               {"config", validUtf8(system.name)},
               {"strategy", solver::nameOf(strategy)}};
    if (std::string error = errorText(fillRow(loaded, system, strategy, row)); !error.empty())
      row["error"] = error;
    rows.push_back(std::move(row));
  }
  return rows;
}

/// Computes geometric means over the models that have a plan in every column, so they are
/// comparable.
report::Table summarize(ArrayRef<Object> rows, size_t columns) {
  report::Table table{"summary",
                      "Geometric means",
                      {{"config", "Config"},
                       {"strategy", "Strategy"},
                       {"total_us", "Latency", Column::Microseconds},
                       {"speedup", "Over host", Column::Ratio},
                       {"fastest", "Fastest on", Column::Number},
                       {"models", "Of models", Column::Number}}};
  auto timeOf = [](const Object &row) { return row.getNumber("total_us").value_or(0); };
  for (size_t column = 0; column < columns; ++column) {
    double times = 0;
    double speedups = 0;
    int models = 0;
    int fastest = 0;
    for (size_t start = 0; start < rows.size(); start += columns) {
      double least = std::ranges::min(llvm::map_to_vector(rows.slice(start, columns), timeOf));
      if (least == 0)
        continue;
      const Object &own = rows[start + column];
      ++models;
      fastest += timeOf(own) == least ? 1 : 0;
      times += std::log(timeOf(own));
      speedups += std::log(own.getNumber("speedup").value_or(NAN));
    }
    if (models == 0)
      continue;
    Object &mean = table.rows.emplace_back(
        Object{{"total_us", std::exp(times / models)}, {"fastest", fastest}, {"models", models}});
    for (StringRef key : {"config", "strategy"})
      mean[key] = rows[column].getString(key).value_or("").str();
    if (std::isfinite(speedups))
      mean["speedup"] = std::exp(speedups / models);
  }
  return table;
}

} // namespace

llvm::Expected<report::Study> compare(const Options &options,
                                      ArrayRef<solver::Strategy> strategies) {
  if (options.configs.empty() || strategies.empty())
    return makeError("a comparison needs a config and a strategy");
  TAC_ASSIGN(std::unique_ptr<Workers> workers, Workers::create(options));
  std::vector<System> systems;
  for (const std::string &name : options.configs) {
    TAC_ASSIGN(systems.emplace_back(), loadSystem(name));
  }

  std::vector<Array> results(workers->models().size() * systems.size());
  auto step = [&](LoadedModel &loaded, size_t model, size_t config) {
    results[(model * systems.size()) + config] = rowsFor(loaded, systems[config], strategies);
  };
  workers->run([&](size_t) { return systems.size(); }, step, /*isLast=*/true);

  report::Table table{"rows",
                      "Plans",
                      {{"model", "Model"},
                       {"config", "Config"},
                       {"strategy", "Strategy"},
                       {"total_us", "Latency", Column::Microseconds},
                       {"speedup", "Over host", Column::Ratio},
                       {"optimal", "Proved"},
                       {"partitions", "Partitions", Column::Number},
                       {"placement", "Ops"},
                       {"error", "Error"}}};
  for (Array &rows : results)
    for (llvm::json::Value &row : rows)
      table.rows.push_back(std::move(*row.getAsObject()));
  report::Table summary = summarize(table.rows, systems.size() * strategies.size());
  report::Study study{"compare", formatv("{0} on {1}", counted(workers->models().size(), "model"),
                                         counted(systems.size(), "system"))};
  auto best = llvm::min_element(summary.rows, [](const Object &a, const Object &b) {
    return a.getNumber("total_us") < b.getNumber("total_us");
  });
  if (summary.rows.size() > 1)
    study.notes.push_back(formatv("On average, {0} with the {1} strategy is fastest.",
                                  *best->getString("config"), *best->getString("strategy")));
  study.tables = {std::move(table), std::move(summary)};
  addCaveats(study, systems);
  return study;
}

} // namespace tac::study
