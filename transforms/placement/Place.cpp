#include "transforms/placement/Passes.h"

#include "dialect/Constants.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "support/Text.h"
#include "transforms/placement/PlanChecker.h"
#include "transforms/placement/ViolatedLimits.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_PLACE
#include "transforms/placement/Passes.h.inc"

namespace {

std::string whyNoPlan(const solver::Solution &solution, const PlacementSettings &settings) {
  solver::Strategy strategy = settings.solver.strategy;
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

/// Writes one subgraph's part of a plan into its function.
class SubgraphPlacer {
public:
  SubgraphPlacer(const Placement &placement, const System &system, int sequence)
      : model(placement.model), solution(placement.solution), system(system), sequence(sequence),
        function(model.subgraphs.inFileOrder()[sequence]), builder(function.getContext()),
        movesOps(model.problem.sequences[sequence].mayReorder) {}

  void apply(const solver::Plan &plan, bool wholeBodies) {
    const std::vector<int> &order = plan.order[sequence];
    for (auto [index, partition] : llvm::enumerate(solution.score.sequences[sequence].partitions))
      for (int position = partition.begin; position < partition.end; ++position)
        for (Operation *op : opsOf(order[position]))
          place(op, partition.device, static_cast<int32_t>(index));

    int caller = model.problem.sequences[sequence].caller;
    int home = caller == solver::kNone ? system.host
                                       : solver::deviceOf(model.problem, plan.choices, caller);
    for (Operation *op :
         llvm::to_vector(llvm::make_pointer_range(function.front().without_terminator())))
      place(op, home, tfl::kNoPartition);
    if (caller != solver::kNone && (wholeBodies || home != system.host))
      function->setAttr(tfl::kDevice, builder.getStringAttr(system.devices[home].name));
    else
      function->removeAttr(tfl::kDevice);
  }

private:
  ArrayRef<Operation *> opsOf(int node) const {
    return model.ops[node] ? ArrayRef(model.ops[node]) : model.replacements.at(node);
  }

  /// Constants, and the ops that expand them, go just before their first reader.
  void place(Operation *op, int device, int32_t partition) {
    if (!placed.insert(op).second)
      return;
    for (Value operand : op->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        place(producer, device, partition);
    if (movesOps)
      op->moveBefore(function.front().getTerminator());
    if (tfl::isSource(op))
      return;
    NamedAttrList attributes(op->getRawDictionaryAttrs());
    attributes.set(tfl::kDevice, builder.getStringAttr(system.devices[device].name));
    attributes.set(tfl::kInferenceType, builder.getStringAttr(tfl::inferenceTypeOf(op)));
    attributes.set(tfl::kPartition, builder.getI32IntegerAttr(partition));
    op->setDiscardableAttrs(attributes.getDictionary(op->getContext()));
  }

  const ModelProblem &model;
  const solver::Solution &solution;
  const System &system;
  int sequence;
  func::FuncOp function;
  Builder builder;
  bool movesOps;
  llvm::DenseSet<Operation *> placed;
};

class Place : public impl::PlaceBase<Place> {
public:
  Place(SharedSettings settings, std::function<void(const Placement &)> onPlaced)
      : settings(std::move(settings)), onPlaced(std::move(onPlaced)) {}

  void runOnOperation() override {
    if (failed(placeModule(getOperation())))
      signalPassFailure();
  }

private:
  LogicalResult placeModule(ModuleOp module) {
    Builder builder(&getContext());
    Location nowhere = builder.getUnknownLoc();
    if (!settings)
      return emitError(module.getLoc(), "tac-place needs a system; pass --config");
    FailureOr<ModelProblem> model = buildProblem(module, *settings);
    if (failed(model))
      return failure();
    Placement placement{std::move(*model), {}};
    placement.solution = solver::solve(placement.model.problem, settings->solver);
    const solver::Solution &solution = placement.solution;
    if (!solution.plan)
      return emitError(nowhere, whyNoPlan(solution, *settings));
    if (solution.score.total == solver::kMostCost)
      return emitError(nowhere, "the predicted latency is over three years; check the model's "
                                "shapes, the costs and the trip count");
    if (!solution.score.meetsConstraints() || solution.lowerBound > solution.score.total)
      return emitError(nowhere, "the plan checker rejects the solver's plan; this is a fault in "
                                "tac-opt, so please report it");
    if (solution.isAmended)
      emitWarning(nowhere) << "the " << solver::nameOf(settings->solver.strategy)
                           << " plan breaks the constraints, so it was changed to meet them";

    if (failed(applyRewrites(placement.model, solution.plan->choices, *settings)))
      return failure();
    for (int sequence = 0; sequence < placement.model.problem.sequenceCount(); ++sequence)
      SubgraphPlacer(placement, settings->system, sequence)
          .apply(*solution.plan, settings->wholeBodies);
    if (auto mismatch = findPlanMismatch(module, placement.model.subgraphs, *settings,
                                         toMicroseconds(solution.score.total)))
      return emitError(nowhere) << "an internal error left a model that does not match its plan: "
                                << *mismatch << "; please report it, and try --rewrites=off";
    module->setAttr(tfl::kTotalUs, builder.getF64FloatAttr(toMicroseconds(solution.score.total)));
    module->setAttr(tfl::kLowerBoundUs,
                    builder.getF64FloatAttr(toMicroseconds(solution.lowerBound)));
    if (onPlaced)
      onPlaced(placement);
    return success();
  }

  SharedSettings settings;
  std::function<void(const Placement &)> onPlaced;
};

} // namespace

std::unique_ptr<Pass> createPlace(SharedSettings settings,
                                  std::function<void(const Placement &)> onPlaced) {
  return std::make_unique<Place>(std::move(settings), std::move(onPlaced));
}

} // namespace tac
