#pragma once

#include "driver/Counterfactual.h"

#include <map>

namespace tac {

/// Holds a copy of a module, its base plan, and a cache of the plans with some rules lifted. The
/// number formats stay as they are in the module.
class Replanner {
public:
  enum Plans : uint8_t {
    AsPlanned,
    /// For ranking rules. A baseline would not take advantage of a lifted rule, and the search for
    /// a concurrent plan is not exact, so its differences would be partly chance.
    BestSerial
  };
  Replanner(mlir::ModuleOp source, const PlacementSettings &original, Plans kind);

  bool isPlaced(mlir::Operation *op) const { return base && base->model.nodes.contains(op); }
  static int deviceOf(const Placement &plan, mlir::Operation *op) {
    return choiceFor(plan, op).device;
  }
  double microsecondsOf(const RefusedOps &refused) const;
  /// Returns the refusals that satisfy `keep`, those with the most expensive ops first.
  llvm::SmallVector<const RefusedOps *>
  costliest(llvm::function_ref<bool(const RefusedOps &)> keep) const;

  const std::optional<Placement> &without(const std::vector<RuleId> &ruleIds);
  /// Makes the plans that `without` will be asked for, several at a time and with these options.
  void solveAhead(llvm::ArrayRef<std::vector<RuleId>> ruleSets, const solver::Options &options);
  double gainOf(const Placement &other) const {
    return base ? totalMicroseconds(*base) - totalMicroseconds(other) : 0;
  }

  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// They hold trials of rewrites on `module`, and so suit no other.
  SharedSettings settings;
  std::optional<Placement> base;
  std::vector<RefusedOps> refusals;
  /// The ops' annotations under the base plan, which later solves overwrite.
  llvm::DenseMap<mlir::Operation *, mlir::DictionaryAttr> attributes;

private:
  std::map<std::vector<RuleId>, std::optional<Placement>> lifted;
};

} // namespace tac
