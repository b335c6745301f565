#include "driver/Replanner.h"

using namespace mlir;

namespace tac {

static SharedSettings withFixedFormats(const PlacementSettings &settings, Replanner::Plans kind) {
  auto fixed = std::make_shared<PlacementSettings>(settings);
  fixed->formats.reset();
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

} // namespace tac
