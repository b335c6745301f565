#pragma once

#include "targets/Arena.h"
#include "targets/Hook.h"
#include "targets/OpRule.h"

#include <set>

namespace tac {

/// When the solver may apply a rewrite.
enum class RewriteUse : uint8_t {
  Off,
  /// Where the op is illegal on the device, or its replacement is faster.
  On,
  /// Whenever the rewrite matches, so the device never gets the original op.
  Always,
};

/// What a device can run.
class Target {
public:
  /// Errors are recorded in `json`'s document.
  static Target read(const Json &json, mlir::MLIRContext &context);

  /// Returns why the op is illegal on the device as it stands, or nullopt if it is legal.
  std::optional<Refusal> check(const tfl::EvaluationContext &evaluation) const;
  /// Whether the device has a kernel of its own for this composite, and so never runs its body.
  bool namesComposite(tfl::Operator op) const;

  /// Removes the condition that a `Refusal::rule` names, for one kind of op. A kind that had no
  /// rule starts from the defaults.
  void lift(llvm::StringRef builtin, llvm::StringRef kind, llvm::StringRef condition);

  bool hasRuleFor(llvm::StringRef builtin) const { return fallback || rules.contains(builtin); }
  /// False if `check` never depends on the ops around an op of this builtin.
  bool looksAtNeighbours(llvm::StringRef builtin) const;
  /// False if every op with data of that type is refused.
  bool mayAcceptData(tfl::Element element) const;
  bool acceptsEverything() const { return isUnconditional; }

  struct RewriteSetting {
    std::string name;
    RewriteUse use;
    /// Where the config states the setting, for messages.
    std::string place;
  };
  std::vector<RewriteSetting> rewrites;
  std::vector<FileReference> decompositions;
  /// A plugin's final check on ops that the rules accept. It returns a reason to reject the op.
  Hook<std::optional<std::string>(tfl::Operator)> predicate;
  /// If set, once the device has run an op, it runs nothing downstream of an op that it rejects.
  bool stopsAtFirstRefusal = false;
  /// Set if its runtime keeps everything in one fixed arena. It matters only for a host.
  std::optional<Arena> arena;
  /// The accelerator of LiteRT that runs its ops.
  std::string accelerator = "cpu";
  /// Whether the device stores f32 tensors in 16 bits.
  bool computesInHalf = false;
  /// For a host: whether its runtime gives every tensor its stored shape, and cannot resize one.
  bool hasFixedSizes = false;
  /// For a host: whether its runtime loads only a flat model that holds its own weights, and can
  /// call only the first subgraph.
  bool isFlatOnly = false;

private:
  const OpRule *ruleFor(llvm::StringRef builtin) const;

  llvm::StringMap<OpRule> rules;
  OpRule defaults;
  /// The lifted target-wide conditions, as pairs of an op kind and a condition.
  std::set<std::pair<std::string, std::string>> waived;
  bool isUnconditional = false;
  /// For ops with no rule of their own.
  std::optional<OpRule> fallback;
};

/// Reads the name of one of LiteRT's accelerators.
std::string readAccelerator(const Json &json);

} // namespace tac
