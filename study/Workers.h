// Infrastructure for studies: cached models, and a thread pool to work on them.
#pragma once

#include "driver/Counterfactual.h"
#include "driver/Diagnostics.h"
#include "driver/Graphs.h"
#include "study/Studies.h"

#include "llvm/Support/MemoryBuffer.h"

#include <mutex>

namespace tac::study {

/// A lazily loaded model with its own MLIR context. Only one thread may use it at a time.
class LoadedModel {
public:
  LoadedModel(std::string path, const Options &options) : path(std::move(path)), options(options) {}

  /// The graph of the last plan.
  llvm::Expected<mlir::ModuleOp> module();
  llvm::Expected<SharedSettings> settingsFor(const System &system);
  /// Plans each graph of the model, as tac-opt does, and returns the cheapest plan. The result is
  /// valid until the next call.
  llvm::Expected<Placement> planUnder(const SharedSettings &settings,
                                      solver::Strategy strategy = solver::Strategy::Optimal);
  void unload() { loaded.reset(); }

  const std::string path;

private:
  struct Loaded {
    std::unique_ptr<llvm::MemoryBuffer> file;
    std::unique_ptr<mlir::MLIRContext> context;
    /// The graphs as the model states its sizes, and with all of them fixed. The latter are built
    /// when a system first needs them.
    std::vector<CandidateGraph> graphs, fixedGraphs;
    mlir::ModuleOp chosen;
    std::string error;
  };
  llvm::Error load();
  llvm::Expected<std::vector<CandidateGraph>> readGraphs(bool fixesSizes);
  llvm::Expected<Placement> planGraph(mlir::ModuleOp graph, const SharedSettings &settings,
                                      solver::Strategy strategy);

  const Options &options;
  std::unique_ptr<Loaded> loaded;
};

/// Runs steps in parallel. All steps of a model share one loaded copy. If there are fewer models
/// than threads, each thread that works on a model loads its own copy.
class Workers {
public:
  /// A folder in `options.models` is expanded to the .tflite files in it.
  static llvm::Expected<std::unique_ptr<Workers>> create(const Options &options);

  llvm::ArrayRef<std::string> models() const { return paths; }

  using Step = llvm::function_ref<void(LoadedModel &, size_t model, size_t step)>;
  /// Runs `stepsOf(model)` steps for each model. With `isLast`, unloads each model afterwards.
  void run(llvm::function_ref<size_t(size_t model)> stepsOf, Step step, bool isLast);

  /// Guards any state that steps share.
  std::mutex mutex;

private:
  explicit Workers(const Options &options) : options(options) {}

  const Options &options;
  std::vector<std::string> paths;
  unsigned threads = 1;
  /// Holds `copies` consecutive entries for each model.
  std::vector<std::unique_ptr<LoadedModel>> loadedModels;
  size_t copies = 1;
};

/// Loads a system, and validates its rewrites and decompositions too.
llvm::Expected<System> loadSystem(const Json &config);
llvm::Expected<System> loadSystem(llvm::StringRef nameOrPath);
llvm::Expected<System> loadOnlySystem(const Options &options);

llvm::Expected<solver::Solution> solve(const solver::Problem &problem, solver::Strategy strategy);
/// Returns the number of ops on each device, such as "CPU 4, DSP 14".
std::string describeSplit(const ModelProblem &model, const solver::Plan &plan,
                          const System &system);
/// Adds notes on failed rows, and on whether the times rest on estimated costs.
void addCaveats(report::Study &study, llvm::ArrayRef<System> systems);
std::string errorText(llvm::Error error);

} // namespace tac::study
