#include "report/Plan.h"
#include "study/Workers.h"
#include "support/Error.h"
#include "support/Text.h"

#include <map>

using llvm::formatv;
using llvm::StringRef;
using llvm::json::Object;
using tac::report::Column;

namespace tac::study {

namespace {

/// The gain from lifting one rule, summed over all models.
struct Gain {
  std::string reason;
  size_t ops = 0, modelsHelped = 0;
  double us = 0;
  /// The sum over models of the fraction of each model's time that is saved.
  double shares = 0;
};
using Ranking = std::vector<std::pair<RuleId, Gain>>;

class Roadmap {
public:
  Roadmap(Workers &workers, const System &system, int device)
      : workers(workers), system(system), device(device), models(workers.models().size()) {}

  /// Ranks the rules by the gain from lifting each in addition to `lifted`, best first.
  Ranking rank(const std::vector<RuleId> &lifted) {
    workers.run([](size_t) { return 1; },
                [&](LoadedModel &loaded, size_t model, size_t) {
                  models[model] = {};
                  models[model].error = errorText(survey(loaded, lifted, models[model]));
                },
                /*isLast=*/false);
    workers.run([&](size_t model) { return models[model].candidates.size(); },
                [&](LoadedModel &loaded, size_t model, size_t index) {
                  Candidate &candidate = models[model].candidates[index];
                  std::vector<RuleId> more = lifted;
                  more.push_back(candidate.ruleId);
                  // Planning fails if the device has no cost for the op. Count that as no gain.
                  if (auto other = llvm::expectedToOptional(plan(loaded, more)))
                    candidate.gainUs = std::max(models[model].us - totalMicroseconds(*other), 0.0);
                },
                /*isLast=*/false);

    std::map<RuleId, Gain> gains;
    for (const Model &model : models)
      for (const Candidate &candidate : model.candidates) {
        Gain &gain = gains.try_emplace(candidate.ruleId, candidate.reason).first->second;
        gain.ops += candidate.ops;
        gain.modelsHelped += candidate.gainUs > 0 ? 1 : 0;
        gain.us += candidate.gainUs;
        gain.shares += candidate.gainUs > 0 ? candidate.gainUs / model.us : 0;
      }
    Ranking ranking(gains.begin(), gains.end());
    llvm::sort(ranking, [](const auto &a, const auto &b) {
      return std::tie(b.second.us, b.second.ops, a.first) <
             std::tie(a.second.us, a.second.ops, b.first);
    });
    return ranking;
  }

  struct Candidate {
    RuleId ruleId;
    std::string reason;
    size_t ops;
    double gainUs = 0;
  };
  struct Model {
    double us = 0;
    std::vector<Candidate> candidates;
    std::string error;
  };

  llvm::ArrayRef<Model> latest() const { return models; }

private:
  llvm::Expected<Placement> plan(LoadedModel &loaded, const std::vector<RuleId> &lifted) const {
    TAC_ASSIGN(auto settings, loaded.settingsFor(system));
    return loaded.planUnder(withLifted(*settings, lifted));
  }

  llvm::Error survey(LoadedModel &loaded, const std::vector<RuleId> &lifted, Model &model) const {
    TAC_ASSIGN(Placement base, plan(loaded, lifted));
    model.us = totalMicroseconds(base);
    TAC_ASSIGN(auto settings, loaded.settingsFor(system));
    TAC_ASSIGN(mlir::ModuleOp module, loaded.module());
    for (const RefusedOps &own : refusedOpsIn(module, withLifted(*settings, lifted)->system))
      if (device < 0 ? own.ruleId.device != system.host : own.ruleId.device == device)
        model.candidates.push_back({own.ruleId, own.reason, own.ops.size()});
    return llvm::Error::success();
  }

  Workers &workers;
  const System &system;
  int device;
  std::vector<Model> models;
};

} // namespace

llvm::Expected<report::Study> whatIf(const Options &options, StringRef device, unsigned picks) {
  TAC_ASSIGN(System system, loadOnlySystem(options));
  llvm::SmallVector<StringRef> names = system.deviceNames();
  std::optional<size_t> chosen = findName(device, names);
  if (!device.empty() && !chosen)
    return makeError("--device: unknown device {0}; {1}", quote(device), suggest(device, names));
  TAC_ASSIGN(std::unique_ptr<Workers> workers, Workers::create(options));
  Roadmap roadmap(*workers, system, chosen ? static_cast<int>(*chosen) : -1);
  Ranking ranking = roadmap.rank({});

  report::Table models{
      "models",
      "Models",
      {{"model", "Model"}, {"total_us", "Latency", Column::Microseconds}, {"error", "Error"}}};
  double total = 0;
  size_t planned = 0;
  for (auto [path, model] : llvm::zip_equal(workers->models(), roadmap.latest())) {
    Object &row = models.rows.emplace_back(Object{{"model", validUtf8(path)}});
    model.error.empty() ? row["total_us"] = model.us : row["error"] = model.error;
    total += model.us;
    planned += model.error.empty() ? 1 : 0;
  }
  auto rowOf = [&](const RuleId &ruleId, const Gain &gain) {
    return Object{{"device", names[ruleId.device].str()},
                  {"op", validUtf8(ruleId.kind)},
                  {"rule", ruleId.rule == "ops" ? "no rule" : validUtf8(ruleId.rule)},
                  {"ops", gain.ops},
                  {"models_helped", gain.modelsHelped},
                  {"gain_us", gain.us},
                  {"mean_gain", gain.shares / static_cast<double>(planned)},
                  {"reason", validUtf8(gain.reason)}};
  };
  std::vector<Column> columns = {{"device", "Device"},
                                 {"op", "Op"},
                                 {"rule", "Rule"},
                                 {"ops", "Ops", Column::Number},
                                 {"models_helped", "Models helped", Column::Number},
                                 {"gain_us", "Gain", Column::Microseconds},
                                 {"mean_gain", "Mean gain", Column::Fraction},
                                 {"reason", "Such as"}};
  report::Table alone{"rows", "Each lifted alone", columns};
  for (const auto &[ruleId, gain] : ranking)
    alone.rows.push_back(rowOf(ruleId, gain));

  report::Table inTurn{"picks", "Each lifted after those above it", columns};
  std::vector<RuleId> lifted;
  double gained = 0;
  while (lifted.size() < picks && !ranking.empty() && ranking.front().second.us > 0) {
    const auto &[ruleId, gain] = ranking.front();
    inTurn.rows.push_back(rowOf(ruleId, gain));
    gained += gain.us;
    lifted.push_back(ruleId);
    if (lifted.size() < picks)
      ranking = roadmap.rank(lifted);
  }

  report::Study study{"what-if", formatv("What {0} should gain, for {1} on {2}",
                                         device.empty() ? "the accelerators" : device,
                                         counted(workers->models().size(), "model"), system.name)};
  if (!lifted.empty())
    study.notes.push_back(formatv("Lifting {0} takes their total from {1} to {2}.",
                                  counted(lifted.size(), "rule"), report::duration(total),
                                  report::duration(total - gained)));
  else if (picks != 0)
    study.notes.emplace_back("Lifting no single rule makes any model faster.");
  study.tables = {std::move(alone), std::move(inTurn), std::move(models)};
  addCaveats(study, system);
  return study;
}

} // namespace tac::study
