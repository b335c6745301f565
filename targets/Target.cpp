#include "targets/Target.h"

#include "support/Text.h"
#include "targets/ConfigFiles.h"

using namespace mlir;

namespace tac {

/// A condition on a mistyped attribute would pass every op.
static void checkAttributeNames(const Json &attributes, RegisteredOperationName op) {
  auto names =
      llvm::map_to_vector(op.getAttributeNames(), [](StringAttr a) { return a.getValue(); });
  for (const auto &[name, limits] : attributes.members())
    if (!llvm::is_contained(names, name))
      attributes.fail("the op has no attribute " + quote(name) + "; " + suggest(name, names));
}

Target Target::read(const Json &json, MLIRContext &context) {
  json.expectKeys({"version", "description", "accepts_all", "defaults", "ops"});
  checkConfigVersion(json);
  if (Json description = json["description"])
    description.string();
  OpRule defaults;
  if (Json rule = json["defaults"])
    defaults.read(rule);

  Target target;
  if (Json all = json["accepts_all"]; all && all.boolean())
    target.fallback = defaults;
  else if (!json["ops"])
    json.fail("needs \"ops\", or \"accepts_all\": true");
  auto ops = tfl::opsByBuiltin(context);
  for (const auto &[name, rule] : opEntries(json["ops"], tfl::builtinNames(context))) {
    (target.rules[name] = defaults).read(rule);
    if (auto op = ops.find(name); op != ops.end())
      checkAttributeNames(rule["attributes"], op->second);
  }
  return target;
}

std::optional<Refusal> Target::check(tfl::Operator op) const {
  StringRef builtin = op.getBuiltinName();
  if (auto rule = rules.find(builtin); rule != rules.end())
    return rule->second.check(op);
  if (fallback)
    return fallback->check(op);
  if (builtin == "custom")
    return Refusal{"ops", "custom op " + quote(tfl::displayKind(op)) + " is not supported"};
  return Refusal{"ops", printable(builtin) + " is not supported"};
}

} // namespace tac
