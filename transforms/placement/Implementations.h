// Maps the variants of a placement problem to the ops that implement them.
#pragma once

#include "transforms/placement/Legalizer.h"
#include "transforms/placement/Preview.h"

namespace tac {

/// Builds the ops of each rewrite lazily, and caches them. The module must not change meanwhile.
class Implementations {
public:
  Implementations(const ModelProblem &model, const PlacementSettings &settings);

  Legalizer &legalizer() { return legality; }

  /// The node's variants, other than the op as it is written.
  auto variantsOf(int node) const {
    return llvm::seq<int>(1, static_cast<int>(model.variants[node].size()));
  }
  /// Returns the variants that rewrite the op in its original format.
  llvm::SmallVector<int, 2> rewritesOf(int node) const;
  /// Its fields are null if the variant has no rewrite.
  const tfl::CostedRewrite &rewriteOf(solver::Use use) const {
    return model.variants[use.node][use.variant].rewrite;
  }
  /// The device for which the variant's rewrite was built.
  int deviceOf(solver::Use use) const;
  /// Returns the variants that must be chosen together with this one, itself included, in op order.
  llvm::SmallVector<solver::Use, 1> groupOf(solver::Use use) const;

  /// Builds a variant's rewrite. It must not be called during a `Preview`. It returns null if the
  /// rewrite does not apply, which means that the annotations are stale.
  DetachedRewrite *build(solver::Use use);
  /// The ops that run for a variant. Its rewrite, if it has one, must have been built.
  llvm::SmallVector<tfl::Operator, 2> opsOf(solver::Use use) const;
  /// Reports the first rewrite that `build` has failed on, if there is one.
  mlir::LogicalResult reportStaleRewrite() const;

private:
  /// The op in the variant's format, before any rewrite.
  tfl::Operator inFormat(solver::Use use) const;

  const ModelProblem &model;
  const PlacementSettings &settings;
  Legalizer legality;
  /// Keyed by (node, variant): the built rewrite, and the node's position in its group.
  llvm::DenseMap<std::pair<int, int>, std::pair<std::shared_ptr<DetachedRewrite>, size_t>> built;
  std::optional<solver::Use> stale;
};

} // namespace tac
