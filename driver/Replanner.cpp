#include "driver/Replanner.h"

#include "transforms/placement/RewriteEnumerator.h"

#include "llvm/Support/Parallel.h"

using namespace mlir;

namespace tac {

static SharedSettings withFixedFormats(const PlacementSettings &settings, Replanner::Plans kind) {
  auto fixed = std::make_shared<PlacementSettings>(settings);
  fixed->formats.reset();
  fixed->trials = std::make_shared<RewriteTrials>();
  if (kind == Replanner::BestSerial) {
    fixed->solver.strategy = solver::Strategy::Optimal;
    fixed->concurrency = solver::Concurrency::Serial;
  }
  return fixed;
}

Replanner::Replanner(ModuleOp source, const PlacementSettings &original, Replanner::Plans kind)
    : module(source.clone()), settings(withFixedFormats(original, kind)),
      base(solveUnder(*module, settings)) {
  if (!base)
    return;
  refusals = refusedOpsIn(*module, settings->system);
  // Ignore a rule if rewrites have already put all its ops on that device.
  llvm::erase_if(refusals, [&](const RefusedOps &own) {
    return llvm::all_of(own.ops, [&](tfl::Operator op) {
      return isPlaced(op) && deviceOf(*base, op) == own.ruleId.device;
    });
  });
  module->walk([&](tfl::Operator op) { attributes[op] = op->getAttrDictionary(); });
}

double Replanner::microsecondsOf(const RefusedOps &refused) const {
  double sum = 0;
  for (tfl::Operator op : refused.ops)
    sum += base && isPlaced(op) ? toMicroseconds(choiceFor(*base, op).cost) : 0;
  return sum;
}

SmallVector<const RefusedOps *>
Replanner::costliest(function_ref<bool(const RefusedOps &)> keep) const {
  auto kept = llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(refusals, keep)));
  llvm::sort(kept, [&](const RefusedOps *a, const RefusedOps *b) {
    return std::pair(-microsecondsOf(*a), a) < std::pair(-microsecondsOf(*b), b);
  });
  return kept;
}

const std::optional<Placement> &Replanner::without(const std::vector<RuleId> &ruleIds) {
  auto [entry, isNew] = lifted.try_emplace(ruleIds);
  if (isNew)
    entry->second = solveUnder(*module, withLifted(*settings, ruleIds));
  return entry->second;
}

void Replanner::solveAhead(ArrayRef<std::vector<RuleId>> ruleSets, const solver::Options &options) {
  // A smaller problem is solved in less time than it takes to start a thread.
  constexpr int kNodesWorthAThread = 100;
  ScopedDiagnosticHandler silent(module->getContext(), [](Diagnostic &) { return success(); });
  // Only this thread touches the IR. A problem is plain data.
  llvm::parallel::TaskGroup solves;
  SmallVector<std::optional<Placement> *> made;
  for (const std::vector<RuleId> &ruleIds : ruleSets) {
    auto [entry, isNew] = lifted.try_emplace(ruleIds);
    if (!isNew)
      continue;
    FailureOr<ModelProblem> model = problemUnder(*module, withLifted(*settings, ruleIds));
    if (failed(model))
      continue;
    Placement &own = entry->second.emplace(std::move(*model));
    made.push_back(&entry->second);
    auto solve = [&own, &options] { own.solution = solver::solve(own.model.problem, options); };
    if (own.model.problem.nodeCount() < kNodesWorthAThread || &ruleIds == &ruleSets.back())
      solve();
    else
      solves.spawn(solve);
  }
  solves.sync();
  for (std::optional<Placement> &own : llvm::make_pointee_range(made))
    if (own && own->solution.plan)
      scheduleDevices(own->model, *settings, own->solution);
    else
      own.reset();
}

} // namespace tac
