#include "targets/Target.h"

#include "dialect/ElementTypes.h"
#include "dialect/TensorFacts.h"
#include "schedule/Runtime.h"
#include "support/Text.h"
#include "targets/ConfigFiles.h"
#include "targets/HalfOverflow.h"

using namespace mlir;

namespace tac {

std::string readAccelerator(const Json &json) {
  SmallVector<StringRef> names(kAccelerators.begin(), kAccelerators.end());
  return names[json.oneOf(names, "accelerator")].str();
}

Target Target::read(const Json &json, MLIRContext &context) {
  expectConfigKeys(json, {"accelerator", "accepts_all", "arena", "defaults", "fixed_sizes",
                          "flat_only", "float_precision", "ops", "rewrites",
                          "stops_at_first_refusal", "decompositions", "predicate"});
  Target target;
  OpRule &defaults = target.defaults;
  if (Json rule = json["defaults"])
    defaults.read(rule, {"", context});

  if (Json all = json["accepts_all"]; all && all.boolean())
    target.fallback = defaults;
  else if (!json["ops"])
    json.fail("needs \"ops\", or \"accepts_all\": true");
  for (const auto &[name, rule] : opEntries(json["ops"], tfl::builtinNames(context)))
    (target.rules[name] = defaults).read(rule, {name, context});
  for (const auto &[name, use] : json["rewrites"].members())
    target.rewrites.push_back(
        {name, static_cast<RewriteUse>(use.oneOf({"off", "on", "always"}, "setting")),
         json["rewrites"].place()});
  if (Json accelerator = json["accelerator"])
    target.accelerator = readAccelerator(accelerator);
  if (Json stops = json["stops_at_first_refusal"])
    target.stopsAtFirstRefusal = stops.boolean();
  if (Json fixed = json["fixed_sizes"])
    target.hasFixedSizes = fixed.boolean();
  if (Json flat = json["flat_only"])
    target.isFlatOnly = flat.boolean();
  if (Json precision = json["float_precision"])
    target.computesInHalf = precision.oneOf({"f32", "f16"}, "precision") == 1;
  if (Json arena = json["arena"])
    target.arena = Arena::read(arena, context);
  target.decompositions = readFiles(json["decompositions"]);
  target.predicate = decltype(target.predicate)::read(json["predicate"]);
  target.isUnconditional = target.fallback && target.rules.empty() && !json["defaults"] &&
                           !target.computesInHalf && target.predicate.name.empty();
  return target;
}

static std::optional<Refusal> checkFitsHalf(tfl::Operator op) {
  std::optional<Refusal> refusal;
  bool hasFloats = false;
  tfl::forEachTensor(op, [&](const tfl::OperatorTensor &tensor) {
    if (refusal || tfl::elementOf(tensor.value.getType()) != tfl::Element::F32)
      return;
    hasFloats = true;
    if (auto range = tfl::factsOf(tensor.value).observedRange)
      for (double end : range.asArrayRef())
        if (std::abs(end) > tfl::kLargestHalf)
          refusal = {"float_precision", llvm::formatv("{0} {1} reaches {2}, which overflows f16",
                                                      tensor.isResult ? "result" : "operand",
                                                      tensor.position, llvm::format("%.4g", end))};
  });
  // A quantized copy of an op keeps the mark, and has no floats to overflow.
  if (auto reason = dyn_cast_or_null<StringAttr>(op->getDiscardableAttr(kHalfOverflow));
      reason && hasFloats && !refusal)
    refusal = {"float_precision", reason.str()};
  return refusal;
}

const OpRule *Target::ruleFor(StringRef builtin) const {
  if (auto rule = rules.find(builtin); rule != rules.end())
    return &rule->second;
  return fallback ? &*fallback : nullptr;
}

std::optional<Refusal> Target::check(const tfl::EvaluationContext &evaluation) const {
  tfl::Operator op = evaluation.op;
  if (const OpRule *rule = ruleFor(op.getBuiltinName())) {
    std::optional<Refusal> refusal = rule->check(evaluation);
    auto holds = [&](const char *condition) {
      return !refusal && !waived.contains({tfl::displayKind(op).str(), condition});
    };
    if (computesInHalf && holds("float_precision"))
      refusal = checkFitsHalf(op);
    if (predicate.call && holds("predicate")) {
      if (evaluation.queries)
        evaluation.queries->addAllAround(op);
      if (std::optional<std::string> reason = predicate.call(op))
        refusal = {"predicate", reason->empty() ? predicate.name + " refuses it" : *reason};
    }
    return refusal;
  }
  if (op.getBuiltinName() == "custom")
    return Refusal{"ops", "custom op " + quote(tfl::displayKind(op)) + " is not supported"};
  return Refusal{"ops", printable(op.getBuiltinName()) + " is not supported"};
}

bool Target::looksAtNeighbours(StringRef builtin) const {
  const OpRule *rule = ruleFor(builtin);
  return rule && (predicate.call || rule->looksAtNeighbours());
}

bool Target::mayAcceptData(tfl::Element element) const {
  return (fallback && fallback->allowsData(element)) ||
         llvm::any_of(rules, [&](const auto &entry) { return entry.second.allowsData(element); });
}

bool Target::namesComposite(tfl::Operator op) const {
  const OpRule *rule = ruleFor(op.getBuiltinName());
  return rule && rule->listsComposites() && op.getBuiltinName() == "stablehlo_composite";
}

} // namespace tac
