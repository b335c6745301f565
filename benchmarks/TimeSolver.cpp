// tac-time-solver MODEL CONFIG...: times the solver alone, and prints one JSON line per config.
#include "driver/Counterfactual.h"
#include "driver/ModuleFiles.h"
#include "support/Error.h"
#include "support/MappedFile.h"

#include "llvm/Support/JSON.h"

#include <chrono>

namespace tac {

static void timeSolver(const solver::Problem &problem) {
  // Every run does the same work, so the fastest is the one that other processes disturbed least.
  constexpr int kRepeats = 5;
  std::array<double, kRepeats> times{};
  solver::Solution solution;
  for (double &milliseconds : times) {
    auto start = std::chrono::steady_clock::now();
    solution = solver::solve(problem);
    milliseconds =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  llvm::json::Object baselines;
  llvm::json::Array within;
  for (const solver::Baseline &baseline : solution.baselines) {
    baselines[solver::nameOf(baseline.strategy)] = baseline.cost;
    if (baseline.meetsConstraints)
      within.push_back(baseline.cost);
  }
  std::vector<int> partitions(problem.devices.size());
  for (const solver::SequenceScore &sequence : solution.score.sequences)
    for (int device = 0; device < problem.deviceCount(); ++device)
      partitions[device] = std::max<int>(
          partitions[device], llvm::count_if(sequence.partitions, [&](const solver::Partition &p) {
            return p.device == device;
          }));
  llvm::outs() << llvm::json::Value(
                      llvm::json::Object{{"ms", *llvm::min_element(times)},
                                         {"total", solution.score.total},
                                         {"bound", solution.lowerBound},
                                         {"baselines", std::move(baselines)},
                                         {"baselines_within_limits", std::move(within)},
                                         {"partitions", partitions},
                                         {"weight_bytes", solution.score.weightBytes}})
               << '\n';
}

static llvm::Error run(llvm::StringRef model, llvm::ArrayRef<char *> configs) {
  TAC_ASSIGN(auto file, mapFile(model));
  auto context = makeContext();
  Diagnostics diagnostics(*context, model, llvm::errs());
  TAC_ASSIGN(auto module, readModule(*file, *context, false, diagnostics));
  for (const char *config : configs) {
    TAC_ASSIGN(PlacementSettings loaded, PlacementSettings::load(config, {}, *context));
    auto settings = std::make_shared<PlacementSettings>(std::move(loaded));
    mlir::FailureOr<ModelProblem> built = problemUnder(*module, settings);
    TAC_TRY(diagnostics.check(built));
    timeSolver(built->problem);
  }
  return llvm::Error::success();
}

} // namespace tac

int main(int argc, char **argv) {
  llvm::ArrayRef<char *> arguments(argv, argc);
  llvm::ExitOnError("tac-time-solver: ")(
      argc < 3 ? tac::makeError("usage: tac-time-solver MODEL CONFIG...")
               : tac::run(arguments[1], arguments.drop_front(2)));
  return 0;
}
