#include "transforms/placement/Passes.h"

#include "transforms/placement/FormatSearch.h"
#include "transforms/placement/PlacementAnalysis.h"
#include "transforms/placement/ScheduleDevices.h"
#include "transforms/placement/ViolatedLimits.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_SOLVE
#include "transforms/placement/Passes.h.inc"

namespace {

std::string whyNoPlan(const solver::Solution &solution, solver::Strategy strategy,
                      const PlacementSettings &settings) {
  if (strategy != solver::Strategy::Optimal &&
      llvm::none_of(solution.baselines, [&](const auto &b) { return b.strategy == strategy; }))
    return llvm::formatv(
        "the {0} strategy needs the host for an op that the host does not support; "
        "choose another strategy",
        solver::nameOf(strategy));
  return llvm::formatv("{0} the pins and {1}, in any op order tried; loosen them{2}",
                       solution.isInfeasible ? "no plan meets" : "no plan was found that meets",
                       describeLimits(solution, settings.system),
                       solution.isInfeasible ? "" : ", or raise --work-limit");
}

class Solve : public PlacementPass<impl::SolveBase<Solve>> {
public:
  using PlacementPass::PlacementPass;

private:
  LogicalResult run(ModuleOp module) override {
    Placement *current = placement(/*needsPlan=*/false);
    if (!current)
      return failure();
    // Baselines cannot choose formats, so a baseline strategy applies only after they are chosen.
    solver::Options options = settings->solver;
    if (current->model.formats)
      options.strategy = solver::Strategy::Optimal;
    FailureOr<solver::Solution> solution = solveProblem(current->model, *settings, options);
    if (succeeded(solution) && current->model.formats) {
      if (settings->concurrency == solver::Concurrency::Pipeline)
        solution = withPipelineFormats(current->model, *settings, std::move(*solution));
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a solution that succeeded has a plan.
      FailureOr<bool> differs =
          fixFormatsIfNeeded(current->model, *settings, solution->plan->choices);
      if (failed(differs))
        return failure();
      if (*differs)
        solution = solveProblem(current->model, *settings, options);
    }
    if (failed(solution))
      return failure();
    if (current->model.formats && settings->concurrency != solver::Concurrency::Serial)
      analysis().boundOverFormats = concurrentBound(current->model, *settings, *solution);
    current->solution = std::move(*solution);
    recordClaim(module, current->solution);
    return success();
  }
};

} // namespace

FailureOr<solver::Solution> solveProblem(const ModelProblem &model,
                                         const PlacementSettings &settings,
                                         solver::Options options) {
  Location nowhere = UnknownLoc::get(model.subgraphs.inFileOrder().front()->getContext());
  solver::Solution solution = solver::solve(model.problem, options);
  if (!solution.plan)
    return emitError(nowhere, whyNoPlan(solution, options.strategy, settings));
  if (solution.score.total == solver::kMaxCost)
    return emitError(nowhere, "the predicted latency is over three years; check the model's "
                              "shapes, the costs and the trip count");
  if (!solution.score.meetsConstraints() || solution.lowerBound > solution.score.total)
    return emitError(nowhere, "the plan checker rejects the solver's plan; this is a fault in "
                              "tac-opt, so please report it");
  if (solution.isAmended)
    emitWarning(nowhere) << "the " << solver::nameOf(options.strategy)
                         << " plan breaks the constraints, so it was changed to meet them";
  return solution;
}

void recordClaim(ModuleOp module, const solver::Solution &solution) {
  Builder builder(module);
  module->setAttr(tfl::kTotalUs, builder.getF64FloatAttr(toMicroseconds(solution.score.total)));
  module->setAttr(tfl::kLowerBoundUs, builder.getF64FloatAttr(toMicroseconds(solution.lowerBound)));
}

std::unique_ptr<Pass> createSolve(SharedSettings settings) {
  return std::make_unique<Solve>(std::move(settings));
}

} // namespace tac
