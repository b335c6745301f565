#include "targets/OpRule.h"

#include "dialect/Constants.h"
#include "dialect/Placement.h"
#include "dialect/TensorFacts.h"
#include "dialect/Versions.h"
#include "dialect/ops/ControlFlow.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tac {

static std::string nameOf(const tfl::OperatorTensor &tensor) {
  return (tensor.isResult ? "result " : "operand ") + std::to_string(tensor.position);
}

template <typename... Args>
static Refusal refuse(StringRef rule, const char *format, Args &&...args) {
  return {rule, llvm::formatv(format, std::forward<Args>(args)...).str()};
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
  Refusal refusal = refuse(list->key, "type {0} of {1} is not among {2}",
                           element ? tfl::nameOf(*element) : "unknown", nameOf(tensor),
                           list->names.empty() ? "none" : list->names);
  refusal.isOfType = true;
  return refusal;
}

std::optional<Refusal> OpRule::checkQuantization(const Tensor &tensor) const {
  bool isWeights = tensor.role == tfl::Role::Weights;
  if (!isWeights && tensor.role != tfl::Role::Data)
    return std::nullopt;
  // Treat every constant operand as weights, such as that of a DEQUANTIZE or an elementwise op.
  isWeights |= tfl::isConstant(tensor.value) && !tensor.isResult;
  tfl::Granularity granularity = tfl::granularityOf(tensor.value);
  if (granularity == tfl::Granularity::NotQuantized) {
    std::optional<tfl::Element> element = tfl::elementOf(tensor.value.getType());
    if (needsQuantized && element && !tfl::isFloat(*element))
      return refuse("quantized", "{0} is plain {1}, not quantized", nameOf(tensor),
                    tfl::nameOf(*element));
    return std::nullopt;
  }
  if (granularity == tfl::Granularity::Blockwise && !allowsBlockwise)
    return refuse("blockwise", "{0} is quantized in blocks", nameOf(tensor));
  if (granularity != tfl::Granularity::PerTensor &&
      !(isWeights ? allowsPerAxisWeights : allowsPerAxisActivations))
    return refuse(isWeights ? "per_axis_weights" : "per_axis_activations",
                  "{0} is quantized {1}, not per tensor", nameOf(tensor),
                  granularity == tfl::Granularity::PerAxis ? "per axis" : "in blocks");
  if (tensor.role == tfl::Role::Weights ? needsSymmetricWeights : needsSymmetricActivations)
    if (std::optional<int64_t> zeroPoint = tfl::firstNonZeroZeroPoint(tensor.value))
      return refuse(tensor.role == tfl::Role::Weights ? "symmetric_weights"
                                                      : "symmetric_activations",
                    "zero point {0} of {1} is not 0", *zeroPoint, nameOf(tensor));
  return std::nullopt;
}

std::optional<Refusal> OpRule::checkRank(const Tensor &tensor) const {
  if (tfl::elementOf(tensor.value.getType()) == tfl::Element::Resource)
    return std::nullopt;
  bool hasMinimum = minRank > 0 && tensor.role == tfl::Role::Data && !tfl::isConstant(tensor.value);
  std::optional<int64_t> rank = tfl::rankOf(tensor.value);
  if (!rank && (maxRank || hasMinimum))
    return refuse(maxRank ? "max_rank" : "min_rank", "the rank of {0} is unknown", nameOf(tensor));
  if (rank && maxRank && *rank > *maxRank)
    return refuse("max_rank", "rank {0} of {1} is over the limit of {2}", *rank, nameOf(tensor),
                  *maxRank);
  if (rank && hasMinimum && *rank < minRank)
    return refuse("min_rank", "rank {0} of {1} is under the limit of {2}", *rank, nameOf(tensor),
                  minRank);
  return std::nullopt;
}

std::optional<Refusal> OpRule::checkSize(const Tensor &tensor,
                                         const tfl::EvaluationContext &evaluation) const {
  if (tfl::elementOf(tensor.value.getType()) == tfl::Element::Resource)
    return std::nullopt;
  if (!allowsRunTimeSizes && evaluation.sizedAtRunTime &&
      evaluation.sizedAtRunTime->contains(tensor.value))
    return refuse("run_time_sizes", "the size of {0} depends on the input's values",
                  nameOf(tensor));
  if (!allowsDynamicShapes && !cast<TensorType>(tensor.value.getType()).hasStaticShape())
    return refuse("dynamic_shapes", "the shape of {0} is not fixed", nameOf(tensor));
  return std::nullopt;
}

std::optional<Refusal> OpRule::checkName(tfl::Operator op) const {
  if (customCodes && op.getBuiltinName() == "custom" &&
      !llvm::is_contained(*customCodes, tfl::displayKind(op)))
    return refuse("custom_codes", "custom op {0} is not supported", quote(tfl::displayKind(op)));
  if (auto composite = dyn_cast<tfl::CompositeOp>(op.getOperation()); composite && compositeNames)
    if (StringRef name = composite.getName().value_or("");
        !llvm::is_contained(*compositeNames, name))
      return refuse("composite_names", "composite {0} is not supported", quote(name));
  return std::nullopt;
}

std::optional<Refusal> OpRule::checkAttributes(tfl::Operator op) const {
  for (const AttributeRule &rule : attributes) {
    tfl::Datum option = tfl::Datum::ofOption(tfl::optionOf(op, rule.name));
    if (option.isNull())
      continue;
    if (!rule.oneOf.empty() && !llvm::is_contained(rule.oneOf, option.text()))
      return refuse(rule.name, "{0} is {1}, not {2}", rule.name, option.text(),
                    llvm::join(rule.oneOf, " or "));
    // Compare as f32, which is how the file stores options.
    std::optional<double> number = option.number();
    if (number && rule.max && static_cast<float>(*number) > static_cast<float>(*rule.max))
      return refuse(rule.name, "{0} {1} is over the limit of {2}", rule.name, option.text(),
                    tfl::Datum(*rule.max).text());
    if (number && rule.min && static_cast<float>(*number) < static_cast<float>(*rule.min))
      return refuse(rule.name, "{0} {1} is under the limit of {2}", rule.name, option.text(),
                    tfl::Datum(*rule.min).text());
  }
  return std::nullopt;
}

std::optional<Refusal> OpRule::checkOperator(tfl::Operator op) const {
  for (unsigned position : constantOperands)
    if (position < op->getNumOperands() && !tfl::isConstant(op->getOperand(position)))
      return refuse("constant_operands", "operand {0} is not constant", position);
  if (std::optional<Refusal> refusal = checkAttributes(op))
    return refusal;
  if (minVersion == 0 && maxVersion == INT32_MAX)
    return std::nullopt;
  int version = tfl::versionOf(op);
  if (version > maxVersion)
    return refuse("max_version", "version {0} is over the limit of {1}", version, maxVersion);
  if (version < minVersion)
    return refuse("min_version", "version {0} is under the limit of {1}", version, minVersion);
  return std::nullopt;
}

bool OpRule::looksAtNeighbours() const {
  return llvm::any_of(requirements,
                      [](const Requirement &own) { return own.condition.looksAtNeighbours(); });
}

std::optional<Refusal> OpRule::check(const tfl::EvaluationContext &evaluation) const {
  tfl::Operator op = evaluation.op;
  if (std::optional<Refusal> refusal = checkName(op))
    return refusal;
  if (!allowsHybrid && tfl::isHybrid(op))
    return refuse("hybrid", "it is hybrid: it has float inputs and quantized weights");

  SmallVector<Tensor> tensors;
  tfl::forEachTensor(op, [&](const Tensor &tensor) { tensors.push_back(tensor); });
  // Check types first: a wrong type is a more useful reason than the rank or version that follows
  // from it.
  for (auto condition : {&OpRule::checkType, &OpRule::checkQuantization, &OpRule::checkRank})
    for (const Tensor &tensor : tensors)
      if (std::optional<Refusal> refusal = (this->*condition)(tensor))
        return refusal;
  if (std::optional<Refusal> refusal = checkOperator(op))
    return refusal;
  for (const Tensor &tensor : tensors)
    if (std::optional<Refusal> refusal = checkSize(tensor, evaluation))
      return refusal;
  for (const auto &[need, condition] : requirements)
    if (!condition.evaluate(evaluation).isTrue()) {
      std::string facts = condition.explain(evaluation);
      return refuse(need, "needs {0}{1}{2}", printable(need), facts.empty() ? "" : ", but ", facts);
    }
  return std::nullopt;
}

} // namespace tac
