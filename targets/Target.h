#pragma once

#include "targets/Hook.h"
#include "targets/OpRule.h"

#include <set>

namespace tac {

/// When the solver may restate an op in other ops.
enum class RewriteUse : uint8_t {
  Off,
  /// Where the device refuses the op, or runs the other ops faster.
  On,
  /// The device never gets the op as it is written, if the rewrite applies.
  Always,
};

/// What a device can run.
class Target {
public:
  /// Errors are recorded in `json`'s document.
  static Target read(const Json &json, mlir::MLIRContext &context);

  /// None if the device runs the op as it is written.
  std::optional<Refusal> check(const tfl::EvaluationContext &evaluation) const;
  /// Whether the device has a kernel of its own for this composite, and so never runs its body.
  bool namesComposite(tfl::Operator op) const;

  /// Drops what a `Refusal::rule` names, for one kind of op. One that had no rule gets the
  /// defaults.
  void lift(llvm::StringRef builtin, llvm::StringRef kind, llvm::StringRef condition);

  bool hasRuleFor(llvm::StringRef builtin) const { return fallback || rules.contains(builtin); }
  /// False if `check` never depends on the ops around an op of this builtin.
  bool looksAtNeighbours(llvm::StringRef builtin) const;
  bool acceptsEverything() const { return isUnconditional; }

  struct RewriteSetting {
    std::string name;
    RewriteUse use;
    /// Where it is written, for messages.
    std::string place;
  };
  std::vector<RewriteSetting> rewrites;
  std::vector<FileReference> decompositions;
  /// It has the last word on an op that the rules accept, and gives a reason to refuse it.
  Hook<std::optional<std::string>(tfl::Operator)> predicate;
  /// Once the device has run an op, it takes nothing that follows one that it refuses.
  bool stopsAtFirstRefusal = false;
  /// Whether it holds f32 tensors in 16 bits.
  bool computesInHalf = false;

private:
  const OpRule *ruleFor(llvm::StringRef builtin) const;

  llvm::StringMap<OpRule> rules;
  OpRule defaults;
  /// Kinds, each with a condition of the whole target that is lifted for it.
  std::set<std::pair<std::string, std::string>> waived;
  bool isUnconditional = false;
  /// For ops with no rule of their own.
  std::optional<OpRule> fallback;
};

} // namespace tac
