#include "study/Workers.h"
#include "support/Error.h"
#include "support/Text.h"
#include "targets/ConfigEdit.h"
#include "targets/ConfigFiles.h"

#include <cmath>

using llvm::ArrayRef;
using llvm::StringRef;
using tac::report::Column;

namespace tac::study {

namespace {

struct Point {
  llvm::json::Object row;
  /// For each op, its device and whether it is rewritten. Empty after a failure.
  std::vector<std::pair<int, bool>> decisions;
};

llvm::Error plan(LoadedModel &loaded, const System &system, Point &point) {
  TAC_ASSIGN(auto settings, loaded.settingsFor(system));
  TAC_ASSIGN(Placement placement, loaded.planUnder(settings));
  point.row["total_us"] = totalMicroseconds(placement);
  point.row["placement"] = describeSplit(placement.model, *placement.solution.plan, system);
  point.row["optimal"] = placement.solution.isOptimal();
  for (mlir::Operation *op : placement.model.ops)
    if (op)
      point.decisions.emplace_back(choiceFor(placement, op).device,
                                   choiceFor(placement, op).isRewrite);
  return llvm::Error::success();
}

} // namespace

llvm::Expected<report::Study> sweep(const Options &options, StringRef path,
                                    ArrayRef<double> values) {
  TAC_TRY(loadOnlySystem(options).takeError());
  if (values.empty() || !llvm::all_of(values, [](double value) { return std::isfinite(value); }))
    return makeError("a sweep needs numbers; give --values, or --from and --to");
  TAC_ASSIGN(Json config, openConfig(ConfigKind::System, options.configs.front(), ""));
  std::vector<System> systems;
  for (double value : values) {
    TAC_ASSIGN(Json changed, withValue(config, path, value));
    TAC_ASSIGN(systems.emplace_back(), loadSystem(changed));
  }
  TAC_ASSIGN(std::unique_ptr<Workers> workers, Workers::create(options));
  std::vector<Point> points(workers->models().size() * values.size());
  auto step = [&](LoadedModel &loaded, size_t model, size_t index) {
    Point &point = points[(model * values.size()) + index];
    point.row = llvm::json::Object{{"model", validUtf8(loaded.path)}, {"value", values[index]}};
    if (llvm::Error error = plan(loaded, systems[index], point))
      point.row["error"] = errorText(std::move(error));
  };
  workers->run([&](size_t) { return values.size(); }, step, /*isLast=*/true);

  report::Table table{"rows",
                      "Plans",
                      {{"model", "Model"},
                       {"value", "Value", Column::Number},
                       {"total_us", "Latency", Column::Microseconds},
                       {"optimal", "Proved"},
                       {"placement", "Ops"},
                       {"ops_moved", "Ops moved", Column::Number},
                       {"error", "Error"}}};
  size_t changes = 0;
  const Point *last = nullptr;
  for (auto [index, point] : llvm::enumerate(points)) {
    last = index % values.size() == 0 ? nullptr : last;
    if (!point.row.get("error")) {
      if (last && last->decisions != point.decisions) {
        point.row["ops_moved"] =
            llvm::count_if(llvm::zip_longest(last->decisions, point.decisions),
                           [](const auto &pair) { return std::get<0>(pair) != std::get<1>(pair); });
        ++changes;
      }
      last = &point;
    }
    table.rows.push_back(std::move(point.row));
  }
  report::Study study{"sweep", llvm::formatv("{0} of {1}", path, options.configs.front())};
  study.notes.push_back(changes == 0 ? "No plan changes over this range."
                                     : "The plans change " + counted(changes, "time") +
                                           ", where a row has ops moved.");
  study.tables = {std::move(table)};
  addCaveats(study, systems);
  return study;
}

} // namespace tac::study
