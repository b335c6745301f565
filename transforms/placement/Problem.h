// States an annotated module as a problem for the solver.
#pragma once

#include "dialect/Bodies.h"
#include "dialect/Placement.h"
#include "transforms/placement/Settings.h"

namespace tac {

inline constexpr double kTicksPerMicrosecond = 10'000;
inline double toMicroseconds(solver::Cost ticks) {
  return static_cast<double>(ticks) / kTicksPerMicrosecond;
}

solver::Cost toTicks(double microseconds);

std::vector<solver::Device> solverDevicesOf(const System &system);

/// A problem, and what its parts stand for. Sequences are the subgraphs in the order of the file.
struct ModelProblem {
  explicit ModelProblem(tfl::Subgraphs subgraphs) : subgraphs(std::move(subgraphs)) {}

  solver::Problem problem;
  tfl::Subgraphs subgraphs;
  /// By node; null for one that is not an op, and once the op is rewritten.
  std::vector<mlir::Operation *> ops;
  /// By node: the ops that its rewrite has given, apart from those that expand constants.
  llvm::DenseMap<int, llvm::SmallVector<mlir::Operation *>> replacements;
  llvm::DenseMap<mlir::Operation *, int> nodes;
  /// By tensor.
  std::vector<mlir::Value> values;
  /// By (node, device): why a device that supports the op may not have it.
  llvm::DenseMap<std::pair<int, int>, std::string> exclusions;
  /// Each (node, device) for which the op's legality or cost depends on its neighbours' rewrites.
  std::vector<std::pair<int, int>> sensitive;
};

struct Placement {
  ModelProblem model;
  solver::Solution solution;
};

/// Reports on the op when it has no device or no cost, and when a constraint cannot be honoured.
/// `addChoices` sees the ops with their choices as written, before anything is ruled out.
mlir::FailureOr<ModelProblem>
buildProblem(mlir::ModuleOp module, const PlacementSettings &settings,
             llvm::function_ref<void(ModelProblem &)> addChoices = nullptr);

/// How many times an op runs each of its bodies, per run of its own.
int64_t bodyRuns(mlir::Operation *op, const System &system);

/// Puts the ops of the chosen rewrites into the module, and into `model`.
mlir::LogicalResult applyRewrites(ModelProblem &model, const solver::Assignment &choices,
                                  const PlacementSettings &settings);
/// What a choice with a rewrite stands for.
tfl::CostedRewrite rewriteFor(const ModelProblem &model, int node, const solver::Choice &choice);

// Steps of `buildProblem`.

class RewriteCandidates;

/// Adds a choice for each offer, after those of the op as it is written.
mlir::LogicalResult addRewriteChoices(ModelProblem &model, const System &system);
/// Gives an op one choice for each legal case of the neighbours that its rule or cost looks at.
void splitChoicesByNeighbours(ModelProblem &model, RewriteCandidates &candidates,
                              const System &system);
/// Keeps ops off a device that has stopped before them, under the rewrites that are chosen.
void addFirstRefusalConditions(ModelProblem &model, RewriteCandidates &candidates,
                               const PlacementSettings &settings);
/// Adds the ties and the ordering that state, bodies and control edges call for.
void addStateRules(ModelProblem &model, const PlacementSettings &settings);
/// Adds the constants that each op, or each of its rewrites, needs on its device.
void addWeights(ModelProblem &model, RewriteCandidates &candidates);
/// Rules out the choices that the constraints, and then the ties, forbid.
mlir::LogicalResult addExclusions(ModelProblem &model, RewriteCandidates &candidates,
                                  const System &system);

} // namespace tac
