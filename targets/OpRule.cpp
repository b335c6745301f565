#include "targets/OpRule.h"

#include "dialect/Constants.h"
#include "dialect/Dialect.h"
#include "dialect/ModelFacts.h"
#include "dialect/Placement.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac {

struct OpRule::Tensor {
  Value value;
  tfl::Role role;
  bool isResult;
  size_t position;

  std::string name() const {
    return (isResult ? "result " : "operand ") + std::to_string(position);
  }
};

template <typename... Args>
static Refusal refuse(StringRef rule, const char *format, Args &&...args) {
  return {rule, llvm::formatv(format, std::forward<Args>(args)...).str()};
}

/// Options are compared at the precision of a file, which is float.
static std::string numberText(double number) {
  return llvm::formatv("{0}", llvm::format("%g", number));
}

static std::optional<double> optionNumber(Attribute option) {
  if (auto flag = dyn_cast<BoolAttr>(option))
    return flag.getValue();
  if (auto integer = dyn_cast<IntegerAttr>(option))
    return static_cast<double>(integer.getValue().getSExtValue());
  if (auto real = dyn_cast<FloatAttr>(option))
    return real.getValueAsDouble();
  return std::nullopt;
}

static std::string optionText(Attribute option) {
  if (auto flag = dyn_cast<BoolAttr>(option))
    return flag.getValue() ? "true" : "false";
  if (std::optional<double> number = optionNumber(option))
    return numberText(*number);
  if (auto text = dyn_cast<StringAttr>(option))
    return text.str();
  if (auto mode = dyn_cast<tfl::MirrorPadModeAttr>(option))
    return stringifyEnum(mode.getValue()).str();
  if (auto kernel = dyn_cast<tfl::LstmKernelAttr>(option))
    return stringifyEnum(kernel.getValue()).str();
  if (auto type = dyn_cast<TypeAttr>(option))
    if (std::optional<tfl::Element> element = tfl::elementOf(type.getValue()))
      return tfl::nameOf(*element).str();
  return llvm::formatv("{0}", option);
}

OpRule::AttributeRule OpRule::readAttribute(StringRef name, const Json &json) {
  json.expectKeys({"min", "max", "one_of"});
  AttributeRule rule{name.str()};
  if (json["min"])
    rule.min = json["min"].number();
  if (json["max"])
    rule.max = json["max"].number();
  for (const Json &value : json["one_of"].elements())
    if (value.isBool())
      rule.oneOf.emplace_back(value.boolean() ? "true" : "false");
    else
      rule.oneOf.push_back(value.isNumber() ? numberText(value.number()) : value.string());
  if (json["one_of"] && rule.oneOf.empty())
    json["one_of"].fail("must list at least one value");
  return rule;
}

void OpRule::read(const Json &json) {
  json.expectKeys({"types",
                   "input_types",
                   "weight_types",
                   "bias_types",
                   "index_types",
                   "result_types",
                   "quantized",
                   "hybrid",
                   "per_axis_weights",
                   "per_axis_activations",
                   "blockwise",
                   "symmetric_weights",
                   "symmetric_activations",
                   "min_rank",
                   "max_rank",
                   "min_version",
                   "max_version",
                   "constant_operands",
                   "attributes",
                   "custom_codes"});
  auto readTypes = [&](StringRef key, std::initializer_list<TypeList *> lists) {
    Json names = json[key];
    if (!names)
      return;
    TypeList list{key, 0};
    for (const Json &name : names.elements())
      list.allowed.set(name.oneOf(tfl::elementNames(), "type"));
    for (TypeList *target : lists)
      *target = list;
  };
  readTypes("types", {&inputTypes, &weightTypes, &resultTypes});
  readTypes("input_types", {&inputTypes});
  readTypes("weight_types", {&weightTypes});
  readTypes("bias_types", {&biasTypes});
  readTypes("index_types", {&indexTypes});
  readTypes("result_types", {&resultTypes});

  for (auto [key, flag] : {std::pair{"quantized", &needsQuantized},
                           {"hybrid", &allowsHybrid},
                           {"per_axis_weights", &allowsPerAxisWeights},
                           {"per_axis_activations", &allowsPerAxisActivations},
                           {"blockwise", &allowsBlockwise},
                           {"symmetric_weights", &needsSymmetricWeights},
                           {"symmetric_activations", &needsSymmetricActivations}})
    if (Json value = json[key])
      *flag = value.boolean();
  for (auto [key, limit] : {std::pair{"min_rank", &minRank},
                            {"min_version", &minVersion},
                            {"max_version", &maxVersion}})
    if (Json value = json[key])
      *limit = value.integer(0);
  if (Json value = json["max_rank"])
    maxRank = value.integer(0);

  if (Json positions = json["constant_operands"]) {
    constantOperands.clear();
    for (const Json &position : positions.elements())
      constantOperands.push_back(position.integer(0, INT32_MAX));
  }
  for (const auto &[name, limits] : json["attributes"].members()) {
    llvm::erase_if(attributes, [&](const AttributeRule &rule) { return rule.name == name; });
    attributes.push_back(readAttribute(name, limits));
  }
  if (Json codes = json["custom_codes"]) {
    customCodes.emplace();
    for (const Json &code : codes.elements())
      customCodes->push_back(code.string());
  }
}

std::optional<Refusal> OpRule::checkType(const Tensor &tensor) const {
  const TypeList *list = nullptr;
  switch (tensor.role) {
  case tfl::Role::Data:
    list = tensor.isResult ? &resultTypes : &inputTypes;
    break;
  case tfl::Role::Weights:
    list = &weightTypes;
    break;
  case tfl::Role::Bias:
    list = &biasTypes;
    break;
  case tfl::Role::Index:
    list = &indexTypes;
    break;
  case tfl::Role::State:
    return std::nullopt;
  }
  std::optional<tfl::Element> element = tfl::elementOf(tensor.value.getType());
  if (list->allowed.all() || (element && list->allowed[static_cast<size_t>(*element)]))
    return std::nullopt;
  SmallVector<StringRef> names;
  for (auto [index, name] : llvm::enumerate(tfl::elementNames()))
    if (list->allowed[index])
      names.push_back(name);
  return refuse(list->key, "type {0} of {1} is not among {2}",
                element ? tfl::nameOf(*element) : "unknown", tensor.name(),
                names.empty() ? "none" : llvm::join(names, ", "));
}

std::optional<Refusal> OpRule::checkQuantization(const Tensor &tensor) const {
  bool isWeights = tensor.role == tfl::Role::Weights;
  if (!isWeights && tensor.role != tfl::Role::Data)
    return std::nullopt;
  // A constant that a DEQUANTIZE or an elementwise op reads is quantized as weights are.
  isWeights |= tfl::isConstant(tensor.value) && !tensor.isResult;
  tfl::Granularity granularity = tfl::granularityOf(tensor.value);
  if (granularity == tfl::Granularity::NotQuantized) {
    std::optional<tfl::Element> element = tfl::elementOf(tensor.value.getType());
    if (needsQuantized && element && !tfl::isFloat(*element))
      return refuse("quantized", "{0} is plain {1}, not quantized", tensor.name(),
                    tfl::nameOf(*element));
    return std::nullopt;
  }
  if (granularity == tfl::Granularity::Blockwise && !allowsBlockwise)
    return refuse("blockwise", "{0} is quantized in blocks", tensor.name());
  if (granularity != tfl::Granularity::PerTensor &&
      !(isWeights ? allowsPerAxisWeights : allowsPerAxisActivations))
    return refuse(isWeights ? "per_axis_weights" : "per_axis_activations",
                  "{0} is quantized {1}, not per tensor", tensor.name(),
                  granularity == tfl::Granularity::PerAxis ? "per axis" : "in blocks");
  if (tensor.role == tfl::Role::Weights ? needsSymmetricWeights : needsSymmetricActivations)
    if (std::optional<int64_t> zeroPoint = tfl::firstNonZeroZeroPoint(tensor.value))
      return refuse(tensor.role == tfl::Role::Weights ? "symmetric_weights"
                                                      : "symmetric_activations",
                    "zero point {0} of {1} is not 0", *zeroPoint, tensor.name());
  return std::nullopt;
}

std::optional<Refusal> OpRule::checkRank(const Tensor &tensor) const {
  bool hasMinimum = minRank > 0 && tensor.role == tfl::Role::Data && !tfl::isConstant(tensor.value);
  auto ranked = dyn_cast<RankedTensorType>(tensor.value.getType());
  if (!ranked && (maxRank || hasMinimum))
    return refuse(maxRank ? "max_rank" : "min_rank", "the rank of {0} is unknown", tensor.name());
  if (maxRank && ranked.getRank() > *maxRank)
    return refuse("max_rank", "rank {0} of {1} is over the limit of {2}", ranked.getRank(),
                  tensor.name(), *maxRank);
  if (hasMinimum && ranked.getRank() < minRank)
    return refuse("min_rank", "rank {0} of {1} is under the limit of {2}", ranked.getRank(),
                  tensor.name(), minRank);
  return std::nullopt;
}

std::optional<Refusal> OpRule::checkAttributes(tfl::Operator op) const {
  for (const AttributeRule &rule : attributes) {
    Attribute option = op->getAttr(rule.name);
    if (auto options = op->getAttrOfType<DictionaryAttr>(tfl::kOptions); options && !option)
      option = options.get(rule.name);
    if (!option)
      continue;
    if (!rule.oneOf.empty() && !llvm::is_contained(rule.oneOf, optionText(option)))
      return refuse("attributes", "{0} is {1}, not {2}", rule.name, printable(optionText(option)),
                    llvm::join(rule.oneOf, " or "));
    std::optional<double> number = optionNumber(option);
    if (number && rule.max && static_cast<float>(*number) > static_cast<float>(*rule.max))
      return refuse("attributes", "{0} {1} is over the limit of {2}", rule.name,
                    numberText(*number), numberText(*rule.max));
    if (number && rule.min && static_cast<float>(*number) < static_cast<float>(*rule.min))
      return refuse("attributes", "{0} {1} is under the limit of {2}", rule.name,
                    numberText(*number), numberText(*rule.min));
  }
  return std::nullopt;
}

std::optional<Refusal> OpRule::checkOperator(tfl::Operator op) const {
  for (unsigned position : constantOperands)
    if (position < op->getNumOperands() && !tfl::isConstant(op->getOperand(position)))
      return refuse("constant_operands", "operand {0} is not constant", position);
  if (std::optional<Refusal> refusal = checkAttributes(op))
    return refusal;
  int version = tfl::versionOf(op);
  if (version > maxVersion)
    return refuse("max_version", "version {0} is over the limit of {1}", version, maxVersion);
  if (version < minVersion)
    return refuse("min_version", "version {0} is under the limit of {1}", version, minVersion);
  return std::nullopt;
}

std::optional<Refusal> OpRule::check(tfl::Operator op) const {
  if (customCodes && op.getBuiltinName() == "custom" &&
      !llvm::is_contained(*customCodes, tfl::displayKind(op)))
    return refuse("custom_codes", "custom op {0} is not supported", quote(tfl::displayKind(op)));
  if (!allowsHybrid && tfl::isHybrid(op))
    return refuse("hybrid", "it is hybrid: float data meets quantized weights");

  const tfl::OperatorFacts &facts = op.getFacts();
  SmallVector<Tensor> tensors;
  for (auto [position, operand] : llvm::enumerate(op->getOperands()))
    if (isa<TensorType>(operand.getType()))
      tensors.push_back({operand, facts.operandRole(position), false, position});
  for (auto [position, result] : llvm::enumerate(op->getResults()))
    if (isa<TensorType>(result.getType()))
      tensors.push_back({result, facts.resultRole(position), true, position});
  // A wrong type explains more than the rank or version that comes with it.
  for (auto condition : {&OpRule::checkType, &OpRule::checkQuantization, &OpRule::checkRank})
    for (const Tensor &tensor : tensors)
      if (std::optional<Refusal> refusal = (this->*condition)(tensor))
        return refusal;
  return checkOperator(op);
}

} // namespace tac
