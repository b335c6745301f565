// States an annotated module as a problem for the solver.
#pragma once

#include "cost_models/System.h"
#include "dialect/Bodies.h"
#include "solver/Solver.h"

namespace tac {

struct PlacementSettings {
  System system;
  solver::Options solver;
  /// For one model per device: an op and its bodies share a device, and what cannot pass between
  /// signatures stays in one partition.
  bool wholeBodies = false;
};

inline constexpr double kTicksPerMicrosecond = 10'000;
inline double toMicroseconds(solver::Cost ticks) {
  return static_cast<double>(ticks) / kTicksPerMicrosecond;
}

/// A problem, and what its parts stand for. Sequences are the subgraphs in the order of the file.
struct ModelProblem {
  explicit ModelProblem(tfl::Subgraphs subgraphs) : subgraphs(std::move(subgraphs)) {}

  solver::Problem problem;
  tfl::Subgraphs subgraphs;
  /// By node; null where an input starts or an output ends.
  std::vector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, int> nodes;
  /// By tensor.
  std::vector<mlir::Value> values;
  /// By (node, device): why a device that supports the op may not have it.
  llvm::DenseMap<std::pair<int, int>, std::string> exclusions;
};

struct Placement {
  ModelProblem model;
  solver::Solution solution;
};

/// Reports on the op when it has no device or no cost, and when a constraint cannot be honoured.
mlir::FailureOr<ModelProblem> buildProblem(mlir::ModuleOp module,
                                           const PlacementSettings &settings);

/// How many times an op runs each of its bodies, per run of its own.
int64_t bodyRuns(mlir::Operation *op, const System &system);

// Steps of `buildProblem`.

/// Adds the ties and the ordering that state, bodies and control edges call for.
void addStateRules(ModelProblem &model, const PlacementSettings &settings);
/// Adds the constants that each op needs on its device.
void addWeights(ModelProblem &model);
/// Rules out the choices that the constraints, and then the ties, forbid.
mlir::LogicalResult addExclusions(ModelProblem &model, const System &system);

} // namespace tac
