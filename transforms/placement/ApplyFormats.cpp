// Applies the choices that change the graph's structure: new number formats, and decompositions of
// composites. The plan is then carried over to the new graph, in which each conversion is an op
// with its own device and position.
#include "transforms/placement/Passes.h"

#include "dialect/Constants.h"
#include "solver/Completion.h"
#include "transforms/placement/FormatAlternatives.h"
#include "transforms/placement/Implementations.h"
#include "transforms/placement/PlacementAnalysis.h"
#include "transforms/simplify/UnusedBodies.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_APPLYFORMATS
#include "transforms/placement/Passes.h.inc"

namespace {

/// Marks an op that has an entry in `decisions`. Its address is not a reliable key, because
/// applying formats may erase a conversion and reuse the address for an op that it adds.
constexpr StringLiteral kDecided = "tac.decided";

bool isDecomposed(const Placement &placement, size_t node) {
  const ModelProblem &model = placement.model;
  return model.variants[node][chosenFor(placement, node).variant].rewrite.rewrite &&
         !model.subgraphs.bodiesOf(model.ops[node]).empty();
}

class PlanTransfer {
public:
  PlanTransfer(ModuleOp module, const Placement &old, const PlacementSettings &settings)
      : module(module), old(old), settings(settings) {}

  FailureOr<Placement> run() {
    recordDecisions();
    DenseSet<StringAttr> bodies;
    if (failed(decomposeComposites(bodies)) ||
        (!formats.empty() && failed(old.model.formats->apply(formats))))
      return failure();
    dropStaleDecisions();
    eraseBodiesLeftUnused(module, bodies);
    if (failed(annotate(module, settings)))
      return failure();
    FailureOr<ModelProblem> model = buildProblem(module, settings);
    if (failed(model))
      return failure();
    FailureOr<solver::Solution> solution = solutionFor(*model);
    if (failed(solution))
      return failure();
    return Placement{std::move(*model), std::move(*solution),
                     solver::add(old.noisePrice, noisePrice)};
  }

private:
  struct Decision {
    int device;
    /// The position in the subgraph's order, and then among the ops of a decomposition.
    std::pair<size_t, size_t> position;
    /// The rewrite that is still to be applied, if any.
    StringAttr rewrite;
  };

  void recordDecisions() {
    const ModelProblem &model = old.model;
    for (auto [sequence, nodes] : llvm::enumerate(planOf(old).order))
      for (auto [position, node] : llvm::enumerate(nodes)) {
        const solver::Choice &choice = chosenFor(old, node);
        const Variant &variant = model.variants[node][choice.variant];
        Operation *op = model.ops[node];
        if (variant.isRemoved)
          continue;
        decisions[op] = {choice.device, {position, 0}, variant.rewrite.rewrite};
        if (variant.format == kAsWritten)
          continue;
        formats[op] = variant.format;
        noisePrice = solver::add(
            noisePrice, solver::multiply(model.formats->find(op, variant.format)->noisePrice,
                                         model.problem.runs(static_cast<int>(sequence))));
      }
  }

  LogicalResult decomposeComposites(DenseSet<StringAttr> &bodies) {
    Implementations implementations(old.model, settings);
    SmallVector<std::unique_ptr<Restatement>> decompositions;
    SmallVector<DetachedRewrite *> built;
    for (size_t node = 0; node < old.model.variants.size(); ++node)
      if (isDecomposed(old, node))
        built.push_back(
            implementations.build({static_cast<int>(node), chosenFor(old, node).variant}));
    if (failed(implementations.reportStaleRewrite()))
      return failure();
    for (DetachedRewrite *rewrite : built)
      decompositions.push_back(std::move(*rewrite).attach());
    for (const std::unique_ptr<Restatement> &decomposition : decompositions) {
      tfl::Operator composite = decomposition->oldOps().front();
      bodies.insert_range(tfl::bodyNames(composite));
      Decision own = decisions.at(composite);
      decisions.erase(composite);
      for (auto [index, op] : llvm::enumerate(decomposition->newOps(0)))
        decisions[op] = {own.device, {own.position.first, index}};
      decomposition->recordOrigin();
      decomposition->commit();
    }
    module.walk([&](tfl::Operator op) {
      if (decisions.contains(op))
        op->setDiscardableAttr(kDecided, UnitAttr::get(op.getContext()));
    });
    return success();
  }

  void dropStaleDecisions() {
    module.walk([&](tfl::Operator op) {
      if (!op->removeDiscardableAttr(kDecided))
        decisions.erase(op);
    });
  }

  solver::PartialPlan partialPlanFor(const ModelProblem &model) const {
    solver::PartialPlan partial{std::vector<solver::PartialPlan::Decision>(model.ops.size()), {}};
    SmallVector<StringRef> names = settings.system.deviceNames();
    for (const solver::Sequence &sequence : model.problem.sequences) {
      std::vector<int> &order = partial.order.emplace_back();
      for (int node : sequence.nodes) {
        auto found = decisions.find(model.ops[node]);
        if (found == decisions.end())
          continue;
        const Decision &own = found->second;
        const auto *variant = llvm::find_if(model.variants[node], [&](const Variant &other) {
          return other.rewrite.rewrite == own.rewrite &&
                 (!own.rewrite || other.rewrite.device == names[own.device]);
        });
        partial.decisions[node] = {own.device,
                                   static_cast<int>(variant - model.variants[node].begin())};
        order.push_back(node);
      }
      llvm::sort(order, [&](int a, int b) {
        return decisions.at(model.ops[a]).position < decisions.at(model.ops[b]).position;
      });
    }
    return partial;
  }

  /// Carries the plan over to the new graph. The solver checked each format's legality assuming
  /// neighbours of the same format, and costed conversions as part of transfers. If the carried
  /// plan is infeasible, costs more than predicted or loses to a baseline, the graph is solved
  /// again.
  FailureOr<solver::Solution> solutionFor(const ModelProblem &model) const {
    if (settings.solver.strategy != solver::Strategy::Optimal)
      return solveProblem(model, settings, settings.solver);
    solver::Cost claim = old.solution.score.total - noisePrice;
    std::optional<solver::Solution> carried;
    if (auto plan = solver::complete(model.problem, partialPlanFor(model), settings.solver.reorder))
      carried = solver::evaluate(model.problem, std::move(*plan), settings.solver);
    if (carried && !carried->score.meetsConstraints())
      carried.reset();
    auto isCheaper = [&](const solver::Baseline &baseline) {
      return baseline.meetsConstraints && baseline.cost < carried->score.total;
    };
    // A pipeline's plan was not chosen for its total.
    bool isPipeline = settings.concurrency == solver::Concurrency::Pipeline;
    FailureOr<solver::Solution> solution =
        carried && (isPipeline ||
                    (carried->score.total <= claim && llvm::none_of(carried->baselines, isCheaper)))
            ? *carried
            : solveProblem(model, settings, settings.solver);
    if (failed(solution))
      return failure();
    if (carried && carried->score.total < solution->score.total)
      solution = *carried;
    solution->lowerBound =
        std::clamp<solver::Cost>(old.solution.lowerBound - noisePrice, 0, solution->score.total);
    if (!solution->withoutRewrites && old.solution.withoutRewrites && noisePrice == 0)
      solution->withoutRewrites = std::max(*old.solution.withoutRewrites, solution->score.total);
    return solution;
  }

  ModuleOp module;
  const Placement &old;
  const PlacementSettings &settings;
  DenseMap<Operation *, Decision> decisions;
  DenseMap<Operation *, Format> formats;
  /// The part of the solver's total that is a penalty for quantization noise, and not latency.
  solver::Cost noisePrice = 0;
};

class ApplyFormats : public PlacementPass<impl::ApplyFormatsBase<ApplyFormats>> {
public:
  using PlacementPass::PlacementPass;

private:
  LogicalResult run(ModuleOp module) override {
    Placement *current = placement(/*needsPlan=*/true);
    if (!current)
      return failure();
    PlacementSettings fixedFormats = *settings;
    fixedFormats.formats.reset();
    bool needsBaseline =
        current->model.formats && settings->solver.strategy != solver::Strategy::Optimal;
    // Solving again may decompose more composites. The loop ends because fewer remain each time.
    while (std::exchange(needsBaseline, false) || changesGraph(*current)) {
      FailureOr<Placement> next = PlanTransfer(module, *current, fixedFormats).run();
      if (failed(next))
        return failure();
      *current = std::move(*next);
    }
    recordClaim(module, current->solution);
    return success();
  }
};

} // namespace

bool changesGraph(const Placement &placement) {
  return !placement.model.absorbed.empty() ||
         llvm::any_of(llvm::seq(placement.model.variants.size()), [&](size_t node) {
           return chosenFor(placement, node).format != kAsWritten || isDecomposed(placement, node);
         });
}

std::unique_ptr<Pass> createApplyFormats(SharedSettings settings) {
  return std::make_unique<ApplyFormats>(std::move(settings));
}

} // namespace tac
