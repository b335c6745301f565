// The forms that a problem's ops may take, and what follows from each.
#pragma once

#include "transforms/placement/Legalizer.h"
#include "transforms/placement/Preview.h"

namespace tac {

/// Builds the ops of the rewrites that are among a problem's choices, each once and on demand.
class RewriteCandidates {
public:
  /// The problem must have its rewrite choices, and the module must not have changed since.
  RewriteCandidates(const ModelProblem &model, const PlacementSettings &settings);

  const Legalizer &legalizer() const { return legality; }

  /// The values of `Choice::rewrite` that the node has, other than 0.
  llvm::ArrayRef<int> rewritesOf(int node) const { return rewrites[node]; }
  const tfl::CostedRewrite &rewriteOf(solver::Use use) const {
    return costedRewrites[use.node][use.rewrite - 1];
  }
  int deviceOf(solver::Use use) const;
  /// The ops that take this rewrite together, itself included, in their order.
  llvm::SmallVector<solver::Use, 1> groupOf(solver::Use use) const;

  /// It must not be called during a `Preview`. Null if the rewrite does not apply, which means that
  /// the annotations are stale.
  DetachedRewrite *build(solver::Use use);
  /// The op itself, or those of a rewrite that has been built.
  llvm::SmallVector<tfl::Operator, 2> opsOf(solver::Use use) const;
  /// Reports the first rewrite that `build` has failed on, if there is one.
  mlir::LogicalResult reportStaleRewrite() const;

private:
  const ModelProblem &model;
  const PlacementSettings &settings;
  Legalizer legality;
  /// By node.
  std::vector<llvm::SmallVector<tfl::CostedRewrite, 0>> costedRewrites;
  std::vector<llvm::SmallVector<int, 0>> rewrites;
  llvm::DenseMap<int32_t, llvm::SmallVector<solver::Use, 1>> groups;
  /// By node and rewrite: what was built, and the node's position in it.
  llvm::DenseMap<std::pair<int, int>, std::pair<std::shared_ptr<DetachedRewrite>, size_t>> built;
  std::optional<solver::Use> stale;
};

} // namespace tac
