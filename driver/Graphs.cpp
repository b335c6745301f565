#include "driver/Graphs.h"

#include "dialect/Constants.h"
#include "dialect/SourceOps.h"
#include "dialect/ops/ControlFlow.h"
#include "support/Error.h"
#include "transforms/quantize/Measurements.h"
#include "transforms/simplify/OpCounts.h"

using namespace mlir;

namespace tac {

bool CandidateGraph::suits(const PlacementSettings &settings) const {
  // Unrolling is a rewrite, and it moves ops out of the subgraph that a constraint may select.
  return kind != Unrolled ||
         (llvm::any_of(settings.rewrites, [](const auto &own) { return !own.empty(); }) &&
          llvm::none_of(settings.system.constraints,
                        [](const Constraint &own) { return own.subgraph.has_value(); }));
}

static size_t loopsIn(ModuleOp module) {
  size_t count = 0;
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    count += llvm::range_size(function.getOps<tfl::WhileOp>());
  return count;
}

/// Hashes each op's kind, options and tensor types, and returns the hashes in sorted order.
static std::vector<size_t> opHashesIn(ModuleOp module) {
  std::vector<size_t> hashes;
  module.walk([&](tfl::Operator op) {
    llvm::hash_code hash = llvm::hash_combine(op->getName(), op->hashProperties(),
                                              llvm::hash_combine_range(op->getResultTypes()));
    for (Value operand : op->getOperands())
      hash = llvm::hash_combine(hash, operand.getType(), tfl::isConstant(operand));
    hashes.push_back(hash);
  });
  llvm::sort(hashes);
  return hashes;
}

/// If simplifying has only dropped ops, the source offers no device an op that it would prefer. It
/// could still win by chance, as where a partition needs more ops, but on a large model that is not
/// worth twice the time.
static bool isWorthPlanningToo(ModuleOp source, ModuleOp simplified) {
  constexpr size_t kManyOps = 4000;
  std::vector<size_t> before = opHashesIn(source);
  return before.size() <= kManyOps || !std::ranges::includes(before, opHashesIn(simplified));
}

llvm::Expected<std::vector<CandidateGraph>>
candidateGraphs(OwningOpRef<ModuleOp> module, const std::optional<SimplifyOptions> &simplification,
                PipelineRunner run) {
  std::vector<CandidateGraph> graphs;
  bool isChanged = false;
  if (simplification) {
    module.get()->removeAttr(kOpsBefore);
    OwningOpRef<ModuleOp> simplified = module->clone();
    TAC_TRY(run(*simplified, [&](OpPassManager &passes) {
      addPreparationPipeline(passes, {.isNormal = true, .simplification = simplification});
    }));
    size_t loops = loopsIn(*simplified);
    OwningOpRef<ModuleOp> unrolled = loops == 0 ? nullptr : simplified->clone();
    if (unrolled)
      TAC_TRY(run(*unrolled, addUnrollingPipeline));
    isChanged = simplified.get()->hasAttr(kOpsBefore);
    if (isChanged)
      graphs.push_back({CandidateGraph::Simplified, std::move(simplified)});
    if (unrolled && loopsIn(*unrolled) < loops)
      graphs.push_back({CandidateGraph::Unrolled, std::move(unrolled)});
  }
  if (!isChanged || isWorthPlanningToo(*module, *graphs.front().module))
    graphs.insert(isChanged ? graphs.end() : graphs.begin(),
                  {CandidateGraph::Unchanged, std::move(module)});
  return graphs;
}

void dropRunAttributes(ModuleOp module) {
  module->removeAttr(kOpsBefore);
  quantize::dropMeasurements(module);
  bool hasSources = module->removeAttr(tfl::kSourceOps) != nullptr;
  auto newlyQuantized = StringAttr::get(module.getContext(), tfl::kNewlyQuantized);
  module.walk([&](Operation *op) {
    if (op->getDiscardableAttr(newlyQuantized))
      op->removeDiscardableAttr(newlyQuantized);
    if (hasSources)
      op->removeDiscardableAttr(tfl::kSourceOps);
  });
}

} // namespace tac
