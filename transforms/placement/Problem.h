// Builds the solver's problem from an annotated module.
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

class FormatAlternatives;

/// A value of `solver::Choice::format`. `FormatAlternatives` numbers the formats that it offers.
using Format = int;
inline constexpr Format kAsWritten = 0;

/// What an op can become. With a device and a cost, a variant is one implementation of the op.
struct Variant {
  Format format = kAsWritten;
  /// Its fields are null if the op is not rewritten.
  tfl::CostedRewrite rewrite;
  /// Set if this variant removes an op in a body, because all the body's callers are decomposed.
  bool isRemoved = false;
};

/// A solver problem, and its mapping to the IR. Sequences are the subgraphs in file order.
struct ModelProblem {
  explicit ModelProblem(tfl::Subgraphs subgraphs) : subgraphs(std::move(subgraphs)) {}

  solver::Problem problem;
  tfl::Subgraphs subgraphs;
  /// Indexed by node. Null for a node that is not an op, and after the op is rewritten.
  std::vector<mlir::Operation *> ops;
  /// Indexed by the op's node, and then by `solver::Choice::variant`.
  std::vector<llvm::SmallVector<Variant, 1>> variants;
  /// The ops that must be rewritten together, keyed by (format, group number).
  llvm::DenseMap<std::pair<int, int>, llvm::SmallVector<solver::Use, 1>> groups;
  /// Null unless the solver chooses number formats.
  std::shared_ptr<FormatAlternatives> formats;
  /// The model's existing conversions that are costed as part of transfers, and so have no node.
  llvm::DenseSet<mlir::Operation *> absorbed;
  /// Keyed by node: the ops that replaced it, except those that expand constants.
  llvm::DenseMap<int, llvm::SmallVector<mlir::Operation *>> replacements;
  llvm::DenseMap<mlir::Operation *, int> nodes;
  /// Indexed like `problem.tensors`.
  std::vector<mlir::Value> values;
  /// Keyed by (node, device): why the op is excluded from a device that supports it.
  llvm::DenseMap<std::pair<int, int>, std::string> exclusions;
  /// Each (node, device) for which the op's legality or cost depends on its neighbours' rewrites.
  std::vector<std::pair<int, int>> sensitive;
};

struct Placement {
  ModelProblem model;
  solver::Solution solution;
  /// The penalty for the noise of the formats that have been applied. The solver minimized the sum
  /// of this and the solution's total.
  solver::Cost noisePrice = 0;
};

/// The placement must have been solved.
inline const solver::Plan &planOf(const Placement &placement) {
  return *placement.solution.plan; // NOLINT(bugprone-unchecked-optional-access)
}
inline const solver::Choice &chosenFor(const Placement &placement, size_t node) {
  return placement.model.problem.nodes[node].choices[planOf(placement).choices[node]];
}

/// Records on each op which devices accept it, as it is or after a rewrite.
mlir::LogicalResult annotate(mlir::ModuleOp module, const PlacementSettings &settings);

/// Lists the implementations of each annotated op. Reports an error if an op has no device or no
/// cost, or if a constraint cannot be met. `formats` replace those of `--precision=auto`.
mlir::FailureOr<ModelProblem> buildProblem(mlir::ModuleOp module, const PlacementSettings &settings,
                                           std::shared_ptr<FormatAlternatives> formats = nullptr);

/// Runs the solver. It reports why if there is no plan.
mlir::FailureOr<solver::Solution>
solveProblem(const ModelProblem &model, const PlacementSettings &settings, solver::Options options);

solver::Concurrency concurrencyOf(const PlacementSettings &settings);

/// If the settings let devices run at once, turns the serial solution into one for that.
void scheduleDevices(ModelProblem &model, const PlacementSettings &settings,
                     solver::Solution &solution);

/// Sets `tac.total_us` and `tac.lower_bound_us`, which `tac-check-plan` compares with the model.
void recordClaim(mlir::ModuleOp module, const solver::Solution &solution);

/// Whether the plan changes a format or decomposes a composite, or leaves conversions to be placed.
bool changesGraph(const Placement &placement);

/// How many times an op runs each of its bodies, per run of its own.
int64_t bodyRuns(mlir::Operation *op, const System &system);

/// Puts the ops of the chosen rewrites into the module, and into `model`.
mlir::LogicalResult applyRewrites(ModelProblem &model, const solver::Assignment &choices,
                                  const PlacementSettings &settings);

// Steps of `buildProblem`.

class Implementations;

/// Adds a variant and a choice for each rewrite that `tac-annotate` has recorded.
mlir::LogicalResult addRewriteChoices(ModelProblem &model, const System &system);
/// Does the same for the rewrites of one format. `rewrites` is indexed by node.
void addRewriteChoices(ModelProblem &model, const System &system, Format format,
                       llvm::ArrayRef<llvm::SmallVector<tfl::CostedRewrite, 0>> rewrites);
/// Adds choices that remove the ops of a composite's body when all its callers are decomposed.
void addRemovalChoices(ModelProblem &model);
/// Gives an op one choice for each legal case of the neighbours that its rule or cost looks at.
void splitChoicesByNeighbours(ModelProblem &model, Implementations &implementations,
                              const System &system);
/// Adds the conditions for `stops_at_first_refusal`, which depend on the rewrites that are chosen.
void addFirstRefusalConditions(ModelProblem &model, Implementations &implementations,
                               const PlacementSettings &settings);
/// Adds the ties and the ordering that state, bodies and control edges call for.
void addStateRules(ModelProblem &model, const PlacementSettings &settings);
/// Adds the constants that each op, or each of its rewrites, needs on its device.
void addWeights(ModelProblem &model, Implementations &implementations);
/// Rules out the choices that the constraints, and then the ties, forbid.
mlir::LogicalResult addExclusions(ModelProblem &model, Implementations &implementations,
                                  const System &system);

} // namespace tac
