#include "targets/OpRule.h"

using namespace mlir;

namespace tac {

OpRule::AttributeRule OpRule::readAttribute(StringRef name, const Json &json) {
  json.expectKeys({"min", "max", "one_of"});
  AttributeRule rule{name.str()};
  if (json["min"])
    rule.min = json["min"].number();
  if (json["max"])
    rule.max = json["max"].number();
  for (const Json &value : json["one_of"].elements())
    if (value.isBool())
      rule.oneOf.push_back(tfl::Datum(value.boolean()).text());
    else
      rule.oneOf.push_back(value.isNumber() ? tfl::Datum(value.number()).text() : value.string());
  if (json["one_of"] && rule.oneOf.empty())
    json["one_of"].fail("must list at least one value");
  return rule;
}

void OpRule::readTypes(const Json &json) {
  auto readList = [&](StringRef key, std::initializer_list<TypeList *> lists) {
    Json names = json[key];
    if (!names)
      return;
    TypeList list{key, 0};
    for (const Json &name : names.elements()) {
      list.allowed.set(name.oneOf(tfl::elementNames(), "type"));
      list.names += (list.names.empty() ? "" : ", ") + name.string();
    }
    for (TypeList *target : lists)
      *target = list;
  };
  readList("types", {&inputTypes, &weightTypes, &resultTypes});
  readList("input_types", {&inputTypes});
  readList("weight_types", {&weightTypes});
  readList("bias_types", {&biasTypes});
  readList("index_types", {&indexTypes});
  readList("result_types", {&resultTypes});
}

/// Attribute limits and requirements replace only those of the same name.
void OpRule::readNamed(const Json &json, const OpScope &scope) {
  for (const auto &[name, limits] : json["attributes"].members()) {
    scope.checkName(name, json["attributes"], /*isOption=*/true);
    llvm::erase_if(attributes, [&](const AttributeRule &rule) { return rule.name == name; });
    attributes.push_back(readAttribute(name, limits));
  }
  for (const auto &[need, text] : json["require"].members()) {
    llvm::erase_if(requirements, [&](const Requirement &old) { return old.need == need; });
    if (text.isBool() && text.boolean())
      continue;
    if (std::optional<tfl::Expression> condition = scope.readExpression(text))
      requirements.push_back({need, std::move(*condition)});
  }
}

void OpRule::read(const Json &json, const OpScope &scope) {
  const std::initializer_list<std::pair<StringRef, bool *>> flags = {
      {"quantized", &needsQuantized},
      {"hybrid", &allowsHybrid},
      {"per_axis_weights", &allowsPerAxisWeights},
      {"per_axis_activations", &allowsPerAxisActivations},
      {"blockwise", &allowsBlockwise},
      {"symmetric_weights", &needsSymmetricWeights},
      {"symmetric_activations", &needsSymmetricActivations},
      {"dynamic_shapes", &allowsDynamicShapes},
      {"run_time_sizes", &allowsRunTimeSizes}};
  SmallVector<StringRef, 32> keys = {"types",        "input_types",       "weight_types",
                                     "bias_types",   "index_types",       "result_types",
                                     "min_rank",     "max_rank",          "min_version",
                                     "max_version",  "constant_operands", "attributes",
                                     "custom_codes", "composite_names",   "require"};
  llvm::append_range(keys, llvm::make_first_range(flags));
  json.expectKeys(keys);

  readTypes(json);
  for (auto [key, flag] : flags)
    if (Json value = json[key])
      *flag = value.boolean();
  for (auto [key, limit] : {std::pair{"min_rank", &minRank},
                            {"min_version", &minVersion},
                            {"max_version", &maxVersion}})
    if (Json value = json[key])
      *limit = value.integer(0);
  if (Json value = json["max_rank"])
    maxRank = value.integer(0);
  if (minVersion > maxVersion || minRank > maxRank.value_or(minRank))
    json.fail("its least version or rank is above its greatest, so it accepts no op");
  if (Json positions = json["constant_operands"]) {
    constantOperands.clear();
    for (const Json &position : positions.elements())
      constantOperands.push_back(position.integer(0, INT32_MAX));
  }
  for (auto [key, list] :
       {std::pair{"custom_codes", &customCodes}, {"composite_names", &compositeNames}})
    if (Json names = json[key]) {
      std::vector<std::string> &texts = list->emplace();
      for (const Json &name : names.elements())
        texts.push_back(name.string());
    }
  readNamed(json, scope);
}

} // namespace tac
