#pragma once

#include "dialect/ElementTypes.h"
#include "targets/OpScope.h"

#include <bitset>

namespace tac {

/// Why a device does not run an op.
struct Refusal {
  /// The key of the condition that failed: for an attribute or a requirement, its own. It lives as
  /// long as the target.
  llvm::StringRef rule;
  /// States the actual value and the limit.
  std::string message;
  /// Whether a tensor's element type is at fault.
  bool isOfType = false;
};

/// The conditions under which a device runs one kind of op. docs/configs.md describes the keys.
class OpRule {
public:
  /// Conditions that `json` states replace those already here.
  void read(const Json &json, const OpScope &scope);
  /// The first condition that the op fails.
  std::optional<Refusal> check(const tfl::EvaluationContext &evaluation) const;
  /// Drops the condition that a `Refusal::rule` names. `kind` is the custom code, if that is it.
  void lift(llvm::StringRef condition, llvm::StringRef kind);
  bool listsComposites() const { return compositeNames.has_value(); }
  bool looksAtNeighbours() const;

private:
  struct TypeList {
    llvm::StringRef key;
    std::bitset<tfl::kElementCount> allowed = ~0ULL;
    /// As the config lists them.
    std::string names;
  };
  struct AttributeRule {
    std::string name;
    std::optional<double> min, max;
    /// As `Datum::text` spells values.
    std::vector<std::string> oneOf;
  };
  struct Requirement {
    /// Completes "needs ...".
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
