// Removes one legality condition from a target, for what-if studies.
#include "targets/Target.h"

using namespace mlir;

namespace tac {

void OpRule::lift(StringRef condition, StringRef kind) {
  const OpRule open;
  // A newly supported op keeps the device's type restrictions, and has no others.
  if (condition == "ops") {
    OpRule gained;
    for (auto list : {&OpRule::inputTypes, &OpRule::weightTypes, &OpRule::resultTypes})
      gained.*list = this->*list;
    gained.needsQuantized = needsQuantized;
    gained.allowsHybrid = allowsHybrid;
    *this = std::move(gained);
    return;
  }
  for (TypeList *list : {&inputTypes, &weightTypes, &biasTypes, &indexTypes, &resultTypes})
    if (list->key == condition)
      *list = {};
  auto reset = [&](StringRef key, auto field) {
    if (condition == key)
      this->*field = open.*field;
  };
  reset("quantized", &OpRule::needsQuantized);
  reset("hybrid", &OpRule::allowsHybrid);
  reset("per_axis_weights", &OpRule::allowsPerAxisWeights);
  reset("per_axis_activations", &OpRule::allowsPerAxisActivations);
  reset("blockwise", &OpRule::allowsBlockwise);
  reset("symmetric_weights", &OpRule::needsSymmetricWeights);
  reset("symmetric_activations", &OpRule::needsSymmetricActivations);
  reset("dynamic_shapes", &OpRule::allowsDynamicShapes);
  reset("run_time_sizes", &OpRule::allowsRunTimeSizes);
  reset("min_rank", &OpRule::minRank);
  reset("max_rank", &OpRule::maxRank);
  reset("min_version", &OpRule::minVersion);
  reset("max_version", &OpRule::maxVersion);
  reset("constant_operands", &OpRule::constantOperands);
  reset("composite_names", &OpRule::compositeNames);
  if (condition == "custom_codes")
    (customCodes ? *customCodes : customCodes.emplace()).push_back(kind.str());
  llvm::erase_if(attributes, [&](const AttributeRule &rule) { return rule.name == condition; });
  llvm::erase_if(requirements, [&](const Requirement &own) { return own.need == condition; });
}

void Target::lift(StringRef builtin, StringRef kind, StringRef condition) {
  auto [rule, isNew] = rules.try_emplace(builtin, defaults);
  if (isNew || condition != "ops")
    rule->second.lift(condition, kind);
  if (builtin == "custom" && condition == "ops")
    rule->second.lift("custom_codes", kind);
  if (condition == "predicate" || condition == "float_precision")
    waived.insert({kind.str(), condition.str()});
}

} // namespace tac
