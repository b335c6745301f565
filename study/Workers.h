// What the studies share: models that stay loaded, and threads to work on them.
#pragma once

#include "driver/Counterfactual.h"
#include "driver/Diagnostics.h"
#include "study/Studies.h"

#include "llvm/Support/MemoryBuffer.h"

#include <mutex>

namespace tac::study {

/// One model in a context of its own, for one thread at a time. It is loaded on first use.
class LoadedModel {
public:
  LoadedModel(std::string path, const Options &options) : path(std::move(path)), options(options) {}

  llvm::Expected<mlir::ModuleOp> module();
  llvm::Expected<SharedSettings> settingsFor(const System &system);
  /// Valid until the next call.
  llvm::Expected<ModelProblem> problemUnder(const SharedSettings &settings);
  llvm::Expected<Placement> planUnder(const SharedSettings &settings);
  void unload() { loaded.reset(); }

  const std::string path;

private:
  struct Loaded {
    std::unique_ptr<llvm::MemoryBuffer> file;
    std::unique_ptr<mlir::MLIRContext> context;
    mlir::OwningOpRef<mlir::ModuleOp> module;
    std::string error;
  };
  llvm::Error load();

  const Options &options;
  std::unique_ptr<Loaded> loaded;
};

/// Runs steps on all cores. A model's steps share its one loaded, unless there are fewer models
/// than cores; then each core that helps loads it once more.
class Workers {
public:
  /// Folders give the models in them.
  static llvm::Expected<std::unique_ptr<Workers>> create(const Options &options);

  llvm::ArrayRef<std::string> models() const { return paths; }

  using Step = llvm::function_ref<void(LoadedModel &, size_t model, size_t step)>;
  /// With `isLast`, each loaded is unloaded after its steps.
  void run(llvm::function_ref<size_t(size_t model)> stepsOf, Step step, bool isLast);

  /// For what steps share.
  std::mutex mutex;

private:
  explicit Workers(const Options &options) : options(options) {}

  const Options &options;
  std::vector<std::string> paths;
  unsigned threads = 1;
  /// `copies` for each model.
  std::vector<std::unique_ptr<LoadedModel>> loadedModels;
  size_t copies = 1;
};

/// Its rewrites and decompositions are checked too.
llvm::Expected<System> loadSystem(const Json &config);
llvm::Expected<System> loadSystem(llvm::StringRef nameOrPath);
llvm::Expected<System> loadOnlySystem(const Options &options);

llvm::Expected<solver::Solution> solve(const solver::Problem &problem, solver::Strategy strategy);
/// Such as "CPU 4, DSP 14": how many ops each device has.
std::string describeSplit(const ModelProblem &model, const solver::Plan &plan,
                          const System &system);
/// Adds a note if any costs are estimates, and one if any row has an error.
void addCaveats(report::Study &study, llvm::ArrayRef<System> systems);
std::string errorText(llvm::Error error);

} // namespace tac::study
