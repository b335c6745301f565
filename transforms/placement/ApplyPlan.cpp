#include "transforms/placement/Passes.h"

#include "dialect/Constants.h"
#include "transforms/placement/PlacementAnalysis.h"

using namespace mlir;

namespace tac {

#define GEN_PASS_DEF_APPLYPLAN
#include "transforms/placement/Passes.h.inc"

namespace {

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

class ApplyPlan : public PlacementPass<impl::ApplyPlanBase<ApplyPlan>> {
public:
  ApplyPlan(SharedSettings settings, PlacementCallback onApplied)
      : PlacementPass(std::move(settings)), onApplied(std::move(onApplied)) {}

private:
  LogicalResult run(ModuleOp module) override {
    Placement *current = placement(/*needsPlan=*/true);
    if (!current)
      return failure();
    if (changesGraph(*current))
      return emitError(module.getLoc(), "this plan needs tac-apply-formats before tac-apply-plan");
    const solver::Plan &plan = planOf(*current);
    if (failed(applyRewrites(current->model, plan.choices, *settings)))
      return failure();
    for (int sequence = 0; sequence < current->model.problem.sequenceCount(); ++sequence)
      SubgraphPlacer(*current, settings->system, sequence).apply(plan, settings->wholeBodies);
    if (onApplied)
      onApplied(*current);
    analysis().placement.reset();
    return success();
  }

  PlacementCallback onApplied;
};

} // namespace

std::unique_ptr<Pass> createApplyPlan(SharedSettings settings, PlacementCallback onApplied) {
  return std::make_unique<ApplyPlan>(std::move(settings), std::move(onApplied));
}

} // namespace tac
