#pragma once

#include "dialect/ElementTypes.h"
#include "targets/OpScope.h"

#include <bitset>

namespace tac {

/// Why an op is illegal on a device.
struct Refusal {
  /// The config key of the failed condition, or the name of the failed attribute or requirement.
  /// The string lives as long as the target.
  llvm::StringRef rule;
  /// States the actual value and the limit.
  std::string message;
  /// Whether a tensor's element type is at fault.
  bool isOfType = false;
};

/// The legality conditions for one kind of op on one device; see docs/reference/configs.md.
class OpRule {
public:
  /// Conditions that `json` states replace those already here.
  void read(const Json &json, const OpScope &scope);
  /// Returns the first condition that the op fails, or nullopt if the op is legal.
  std::optional<Refusal> check(const tfl::EvaluationContext &evaluation) const;
  /// Removes the condition that a `Refusal::rule` names. For a condition on custom codes, `kind` is
  /// the code to allow.
  void lift(llvm::StringRef condition, llvm::StringRef kind);
  /// Whether some data operand or result may have that type.
  bool allowsData(tfl::Element element) const {
    return (inputTypes.allowed | resultTypes.allowed)[static_cast<size_t>(element)];
  }
  bool listsComposites() const { return compositeNames.has_value(); }
  bool looksAtNeighbours() const;

private:
  struct TypeList {
    llvm::StringRef key;
    std::bitset<tfl::kElementCount> allowed = ~0ULL;
    /// The type names as the config lists them.
    std::string names;
  };
  struct AttributeRule {
    std::string name;
    std::optional<double> min, max;
    /// The allowed values, formatted as by `Datum::text`.
    std::vector<std::string> oneOf;
  };
  struct Requirement {
    /// Completes the message "needs ...".
    std::string need;
    tfl::Expression condition;
  };
  using Tensor = tfl::OperatorTensor;

  static AttributeRule readAttribute(llvm::StringRef name, const Json &json);
  void readTypes(const Json &json);
  void readNamed(const Json &json, const OpScope &scope);
  std::optional<Refusal> checkType(const Tensor &tensor) const;
  std::optional<Refusal> checkQuantization(const Tensor &tensor) const;
  std::optional<Refusal> checkRank(const Tensor &tensor) const;
  std::optional<Refusal> checkSize(const Tensor &tensor,
                                   const tfl::EvaluationContext &evaluation) const;
  std::optional<Refusal> checkName(tfl::Operator op) const;
  std::optional<Refusal> checkAttributes(tfl::Operator op) const;
  std::optional<Refusal> checkOperator(tfl::Operator op) const;

  TypeList inputTypes, weightTypes, biasTypes, indexTypes, resultTypes;

  /// Whether integer data must have a scale.
  bool needsQuantized = false;
  bool allowsHybrid = true;
  bool allowsPerAxisWeights = true, allowsPerAxisActivations = true, allowsBlockwise = true;
  bool needsSymmetricWeights = false, needsSymmetricActivations = false;
  bool allowsDynamicShapes = true, allowsRunTimeSizes = true;
  int64_t minRank = 0;
  std::optional<int64_t> maxRank;
  int64_t minVersion = 0, maxVersion = INT32_MAX;
  std::vector<unsigned> constantOperands;
  std::vector<AttributeRule> attributes;
  std::optional<std::vector<std::string>> customCodes, compositeNames;
  std::vector<Requirement> requirements;
};

} // namespace tac
