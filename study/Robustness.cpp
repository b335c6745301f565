// Estimates how sensitive a plan is to errors in the cost model, by Monte Carlo sampling. Each
// trial perturbs the costs, solves again, and measures the original plan's regret.

#include "dialect/TensorFacts.h"
#include "study/Workers.h"
#include "support/Error.h"
#include "support/Text.h"

#include "llvm/Support/xxhash.h"

#include <cmath>
#include <map>

using llvm::formatv;
using llvm::json::Object;
using tac::report::Column;

namespace tac::study {

namespace {

/// One random sample of cost errors. A cost model's error is correlated across ops of one kind, so
/// they share a factor. Independent errors would cancel, and overstate the plan's robustness.
struct Perturbation {
  double share;
  uint64_t seed, trial;

  /// Returns a random factor. It uses a hash, so the result does not depend on the order of calls.
  double factorFor(const llvm::Twine &what) const {
    uint64_t bits =
        llvm::xxh3_64bits((llvm::Twine(seed) + " " + llvm::Twine(trial) + " " + what).str());
    return 1 + (share * (std::ldexp(static_cast<double>(bits), -63) - 1));
  }

  static void scale(solver::Cost &cost, double factor) {
    cost = toTicks(toMicroseconds(cost) * factor);
  }

  solver::Problem apply(const ModelProblem &model) const {
    solver::Problem problem = model.problem;
    for (auto [node, op] : llvm::zip_equal(problem.nodes, model.ops))
      for (solver::Choice &choice : op ? node.choices : llvm::MutableArrayRef<solver::Choice>())
        scale(choice.cost, factorFor(llvm::Twine(choice.device) + " op " +
                                     tfl::displayKind(llvm::cast<tfl::Operator>(op))));
    int count = problem.deviceCount();
    for (int device = 0; device < count; ++device) {
      scale(problem.devices[device].launch, factorFor(llvm::Twine(device) + " launch"));
      for (int other = 0; other < count; ++other) {
        double factor = factorFor(llvm::Twine(std::min(device, other)) + " link " +
                                  llvm::Twine(std::max(device, other)));
        for (std::vector<solver::Cost> &table : problem.moveTables)
          scale(table[(device * count) + other], factor);
      }
    }
    return problem;
  }
};

struct Outcome {
  std::string error;
  double totalUs = 0;
  std::vector<double> regrets;
  /// For each node whose device changed in some trial: its table row, and how often it went to each
  /// device.
  std::map<int, std::pair<Object, std::map<int, size_t>>> moves;
};

llvm::Error runTrials(LoadedModel &loaded, const System &system, Perturbation perturbation,
                      llvm::ArrayRef<uint64_t> trials, Outcome &outcome, std::mutex &mutex) {
  // Regret is measured against an exact optimum, which only a serial plan has.
  System serial = system;
  serial.isConcurrent = false;
  TAC_ASSIGN(auto settings, loaded.settingsFor(serial));
  TAC_ASSIGN(Placement base, loaded.planUnder(settings));
  const solver::Plan &plan = *base.solution.plan;
  for (uint64_t trial : trials) {
    perturbation.trial = trial;
    solver::Problem problem = perturbation.apply(base.model);
    TAC_ASSIGN(solver::Solution best, solve(problem, solver::Strategy::Optimal));
    double excess = toMicroseconds(solver::check(problem, plan).total - best.score.total);
    std::scoped_lock lock(mutex);
    outcome.totalUs = totalMicroseconds(base);
    outcome.regrets[trial] =
        excess > 0 ? excess / toMicroseconds(std::max<solver::Cost>(best.score.total, 1)) : 0;
    for (int node = 0; excess > 0 && node < problem.nodeCount(); ++node) {
      int from = solver::deviceOf(problem, plan.choices, node);
      int to = solver::deviceOf(problem, best.plan->choices, node);
      if (from == to)
        continue;
      auto op = llvm::cast<tfl::Operator>(base.model.ops[node]);
      auto &[row, destinations] = outcome.moves[node];
      if (destinations.empty())
        row = Object{{"model", validUtf8(loaded.path)},
                     {"op", validUtf8(tfl::displayKind(op))},
                     {"name", validUtf8(tfl::opName(op))},
                     {"device", system.devices[from].name}};
      ++destinations[to];
    }
  }
  return llvm::Error::success();
}

void addFragileOps(Outcome &outcome, const System &system, double trials,
                   std::vector<Object> &rows) {
  std::vector<std::pair<int64_t, int>> order;
  order.reserve(outcome.moves.size());
  for (const auto &[node, entry] : outcome.moves)
    order.emplace_back(-llvm::sum_of(llvm::make_second_range(entry.second), int64_t{0}), node);
  llvm::sort(order);
  for (auto [negatedCount, node] : order) {
    auto &[row, destinations] = outcome.moves[node];
    row["rather"] =
        system.devices[llvm::max_element(destinations, llvm::less_second())->first].name;
    row["moved"] = static_cast<double>(-negatedCount) / trials;
    rows.push_back(std::move(row));
  }
}

} // namespace

llvm::Expected<report::Study> robustness(const Options &options, double percent, unsigned trials,
                                         uint64_t seed) {
  constexpr unsigned kMaxTrials = 1'000'000, kTrialsPerStep = 10;
  if (std::isnan(percent) || percent < 0 || percent > 100 || trials < 1 || trials > kMaxTrials)
    return makeError("give --percent from 0 to 100, and --trials from 1 to {0}", kMaxTrials);
  TAC_ASSIGN(System system, loadOnlySystem(options));
  TAC_ASSIGN(std::unique_ptr<Workers> workers, Workers::create(options));
  std::vector<Outcome> outcomes(workers->models().size(), {.regrets = std::vector<double>(trials)});
  auto step = [&](LoadedModel &loaded, size_t model, size_t index) {
    auto own = llvm::to_vector(llvm::seq<uint64_t>(
        index * kTrialsPerStep, std::min<uint64_t>((index + 1) * kTrialsPerStep, trials)));
    std::string error = errorText(
        runTrials(loaded, system, {percent / 100, seed}, own, outcomes[model], workers->mutex));
    std::scoped_lock lock(workers->mutex);
    if (!error.empty())
      outcomes[model].error = error;
  };
  workers->run([&](size_t) { return llvm::divideCeil(trials, kTrialsPerStep); }, step, true);

  report::Table table{"rows",
                      "Regret: how much slower the plan is than the best one for the changed costs",
                      {{"model", "Model"},
                       {"total_us", "Latency", Column::Microseconds},
                       {"still_best", "Still best", Column::Fraction},
                       {"mean_regret", "Mean", Column::Fraction},
                       {"p95_regret", "95th percentile", Column::Fraction},
                       {"worst_regret", "Worst", Column::Fraction},
                       {"fragile_ops", "Fragile ops", Column::Number},
                       {"error", "Error"}}};
  report::Table fragile{"fragile",
                        "Fragile decisions",
                        {{"model", "Model"},
                         {"op", "Op"},
                         {"name", "Name"},
                         {"device", "Device"},
                         {"rather", "Rather on"},
                         {"moved", "In trials", Column::Fraction}}};
  double worst = 0;
  for (auto [path, outcome] : llvm::zip_equal(workers->models(), outcomes)) {
    Object &row = table.rows.emplace_back(Object{{"model", validUtf8(path)}});
    if (!outcome.error.empty()) {
      row["error"] = outcome.error;
      continue;
    }
    llvm::sort(outcome.regrets);
    row["total_us"] = outcome.totalUs;
    row["still_best"] = static_cast<double>(llvm::count(outcome.regrets, 0)) / trials;
    row["mean_regret"] = llvm::sum_of(outcome.regrets) / trials;
    row["p95_regret"] = outcome.regrets[llvm::divideCeil(trials * 95, 100U) - 1];
    row["worst_regret"] = outcome.regrets.back();
    row["fragile_ops"] = outcome.moves.size();
    worst = std::max(worst, outcome.regrets.back());
    addFragileOps(outcome, system, trials, fragile.rows);
  }
  report::Study study{"robustness",
                      formatv("{0} with its costs off by up to {1:f1}%", system.name, percent)};
  study.notes.push_back(formatv("Over {0} with seed {1}, the worst regret is {2:f1}%.",
                                counted(trials, "trial"), seed, worst * 100));
  study.tables = {std::move(table), std::move(fragile)};
  addCaveats(study, system);
  return study;
}

} // namespace tac::study
