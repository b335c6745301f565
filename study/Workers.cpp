#include "study/Workers.h"

#include "driver/ForeignFiles.h"
#include "driver/ModuleFiles.h"
#include "support/Error.h"
#include "support/Text.h"
#include "targets/ConfigFiles.h"
#include "transforms/Pipelines.h"
#include "transforms/placement/HostKernels.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;

namespace tac::study {

llvm::Error LoadedModel::load() {
  TAC_ASSIGN(loaded->file, mapModel(path));
  loaded->context = makeContext();
  TAC_ASSIGN(loaded->graphs, readGraphs(/*fixesSizes=*/false));
  loaded->chosen = *loaded->graphs.front().module;
  return llvm::Error::success();
}

llvm::Expected<std::vector<CandidateGraph>> LoadedModel::readGraphs(bool fixesSizes) {
  llvm::raw_null_ostream unread;
  Diagnostics diagnostics(*loaded->context, path, unread);
  TAC_ASSIGN(OwningOpRef<ModuleOp> source,
             readModule(*loaded->file, *loaded->context, false, diagnostics));
  auto run = [&](ModuleOp own, function_ref<void(OpPassManager &)> add) {
    PassManager passes(loaded->context.get());
    add(passes);
    return diagnostics.check(passes.run(own));
  };
  bool isNormal = llvm::cantFail(formatOfInput(*loaded->file)) == ModelFormat::Tflite;
  TAC_TRY(run(*source, [&](OpPassManager &passes) {
    addPreparationPipeline(
        passes,
        {.isNormal = isNormal, .inputShapes = options.inputShapes, .fixesSizes = fixesSizes});
  }));
  std::optional<SimplifyOptions> simplification;
  if (options.simplifies)
    simplification = {.recordSources = true};
  return candidateGraphs(std::move(source), simplification, run);
}

llvm::Expected<ModuleOp> LoadedModel::module() {
  if (!loaded) {
    loaded = std::make_unique<Loaded>();
    loaded->error = llvm::toString(load());
  }
  if (!loaded->error.empty())
    return llvm::createStringError(loaded->error);
  return loaded->chosen;
}

llvm::Expected<SharedSettings> LoadedModel::settingsFor(const System &system) {
  TAC_TRY(module().takeError());
  TAC_ASSIGN(PlacementSettings settings,
             PlacementSettings::create(system, std::make_shared<RewriteCatalog>(*loaded->context),
                                       {options.rewrites}));
  return std::make_shared<const PlacementSettings>(std::move(settings));
}

llvm::Expected<Placement> LoadedModel::planGraph(ModuleOp graph, const SharedSettings &settings,
                                                 solver::Strategy strategy) {
  llvm::raw_null_ostream unread;
  Diagnostics diagnostics(*loaded->context, path, unread);
  FailureOr<ModelProblem> model = problemUnder(graph, settings);
  TAC_TRY(diagnostics.check(model));
  TAC_ASSIGN(solver::Solution solution, solve(model->problem, strategy));
  PlacementSettings own = *settings;
  own.solver.strategy = strategy;
  scheduleDevices(*model, own, solution);
  return Placement{std::move(*model), std::move(solution)};
}

llvm::Expected<Placement> LoadedModel::planUnder(const SharedSettings &settings,
                                                 solver::Strategy strategy) {
  TAC_TRY(module().takeError());
  bool fixesSizes = settings->system.hostTarget().hasFixedSizes;
  if (fixesSizes && loaded->fixedGraphs.empty()) {
    TAC_ASSIGN(loaded->fixedGraphs, readGraphs(fixesSizes));
  }
  auto rankOf = [&](const Placement &own) {
    return std::pair(outgrowsHost(own.model, settings->system), own.solution.cost());
  };
  std::optional<Placement> best;
  std::string firstError;
  for (auto [index, graph] : llvm::enumerate(fixesSizes ? loaded->fixedGraphs : loaded->graphs)) {
    if (!graph.suits(*settings))
      continue;
    llvm::Expected<Placement> own = planGraph(*graph.module, settings, strategy);
    if (!own) {
      std::string message = llvm::toString(own.takeError());
      firstError = index == 0 ? message : firstError;
    } else if (!best || rankOf(*own) < rankOf(*best)) {
      best = std::move(*own);
      loaded->chosen = *graph.module;
    }
  }
  if (!best)
    return llvm::createStringError(firstError);
  return std::move(*best);
}

static llvm::Error addModelsIn(StringRef folder, std::vector<std::string> &paths) {
  std::vector<std::string> found;
  std::error_code error;
  for (llvm::sys::fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    if (llvm::sys::path::extension(entry->path()).equals_insensitive(".tflite"))
      found.push_back(entry->path());
  if (error || found.empty())
    return makeError("{0}: {1}; name models, or a folder of them", printable(folder),
                     error ? error.message() : "it holds no .tflite file");
  llvm::sort(found);
  llvm::append_range(paths, found);
  return llvm::Error::success();
}

llvm::Expected<std::unique_ptr<Workers>> Workers::create(const Options &options) {
  if (options.models.empty())
    return makeError("no model is given; name models, or a folder of them");
  std::unique_ptr<Workers> workers(new Workers(options));
  for (const std::string &path : options.models)
    if (llvm::sys::fs::is_directory(path) && adviseOnFolder(path).empty())
      TAC_TRY(addModelsIn(path, workers->paths));
    else
      workers->paths.push_back(path);
  unsigned cores = llvm::hardware_concurrency().compute_thread_count();
  workers->threads = options.jobs == 0 ? cores : std::min(options.jobs, 4 * cores);
  workers->copies = llvm::divideCeil(workers->threads, workers->paths.size());
  for (const std::string &path : workers->paths)
    for (size_t copy = 0; copy < workers->copies; ++copy)
      workers->loadedModels.push_back(std::make_unique<LoadedModel>(path, options));
  return workers;
}

void Workers::run(function_ref<size_t(size_t)> stepsOf, Step step, bool isLast) {
  size_t total = llvm::sum_of(llvm::map_range(llvm::seq(paths.size()), stepsOf), size_t{0});
  size_t done = 0;
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(threads));
  for (size_t index = 0; index < loadedModels.size(); ++index)
    pool.async([&, index] {
      size_t model = index / copies;
      for (size_t own = index % copies; own < stepsOf(model); own += copies) {
        step(*loadedModels[index], model, own);
        std::scoped_lock lock(mutex);
        if (options.onProgress)
          options.onProgress(++done, total);
      }
      if (isLast)
        loadedModels[index]->unload();
    });
  pool.wait();
}

llvm::Expected<System> loadSystem(const Json &config) {
  std::unique_ptr<MLIRContext> context = makeContext();
  TAC_ASSIGN(System system, System::read(config, *context));
  TAC_TRY(refusePlugins(system));
  TAC_TRY(PlacementSettings::create(system, std::make_shared<RewriteCatalog>(*context), {})
              .takeError());
  return system;
}

llvm::Expected<System> loadSystem(StringRef nameOrPath) {
  TAC_ASSIGN(Json config, openConfig(ConfigKind::System, nameOrPath, ""));
  return loadSystem(config);
}

llvm::Expected<System> loadOnlySystem(const Options &options) {
  if (options.configs.size() != 1)
    return makeError("this study is of one system; give one --config, such as --config=pixel4");
  return loadSystem(options.configs.front());
}

llvm::Expected<solver::Solution> solve(const solver::Problem &problem, solver::Strategy strategy) {
  solver::Solution solution = solver::solve(problem, {.strategy = strategy});
  if (!solution.plan || solution.score.total == solver::kMaxCost)
    return makeError("no {0} plan meets the pins and the devices' limits; tac-opt says which",
                     solver::nameOf(strategy));
  return solution;
}

std::string describeSplit(const ModelProblem &model, const solver::Plan &plan,
                          const System &system) {
  std::vector<size_t> counts(system.devices.size());
  for (auto [node, op] : llvm::enumerate(model.ops))
    if (const solver::Choice &choice = model.problem.nodes[node].choices[plan.choices[node]];
        op && choice.ops != 0)
      ++counts[choice.device];
  std::vector<std::string> parts;
  for (auto [device, count] : llvm::zip_equal(system.devices, counts))
    if (count != 0)
      parts.push_back(llvm::formatv("{0} {1}", device.name, count));
  return llvm::join(parts, ", ");
}

void addCaveats(report::Study &study, ArrayRef<System> systems) {
  size_t failures = 0;
  for (const report::Table &table : study.tables)
    failures += llvm::count_if(table.rows, [](const auto &row) { return row.get("error"); });
  if (failures != 0)
    study.notes.push_back(counted(failures, "plan") + " failed; the rows say why.");
  bool isEstimate = llvm::any_of(systems, [](const System &system) {
    return llvm::any_of(system.devices, [](const Device &d) { return d.costs.isEstimate(); });
  });
  study.notes.emplace_back(isEstimate ? "All times are predictions, and some costs are estimates."
                                      : "All times are predictions.");
}

std::string errorText(llvm::Error error) { return validUtf8(llvm::toString(std::move(error))); }

} // namespace tac::study
