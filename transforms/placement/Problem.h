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

class FormatAlternatives;

/// The values of `solver::Choice::format`.
enum Format : uint8_t { AsWritten, Quantized, QuantizedPerTensor, InFloat };
inline constexpr std::array<llvm::StringRef, 4> kFormatNames = {"as written", "quantized",
                                                                "quantized per tensor", "float"};

/// What an op can become. With a device and a cost, a variant is one implementation of the op.
struct Variant {
  Format format = AsWritten;
  /// Its fields are null if the op is not rewritten.
  tfl::CostedRewrite rewrite;
  /// Set for the variant of an op in a body that goes away, because its callers are decomposed.
  bool isRemoved = false;
};

/// A problem, and what its parts stand for. Sequences are the subgraphs in the order of the file.
struct ModelProblem {
  explicit ModelProblem(tfl::Subgraphs subgraphs) : subgraphs(std::move(subgraphs)) {}

  solver::Problem problem;
  tfl::Subgraphs subgraphs;
  /// By node; null for one that is not an op, and once the op is rewritten.
  std::vector<mlir::Operation *> ops;
  /// By the node of an op, and then by `solver::Choice::variant`.
  std::vector<llvm::SmallVector<Variant, 1>> variants;
  /// The ops that must take a rewrite together, by their format and the number of their group.
  llvm::DenseMap<std::pair<int, int>, llvm::SmallVector<solver::Use, 1>> groups;
  /// Null unless number formats are a choice.
  std::shared_ptr<FormatAlternatives> formats;
  /// The model's own conversions that are priced as parts of moves, and so have no node.
  llvm::DenseSet<mlir::Operation *> absorbed;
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

/// The placement must have been solved.
inline const solver::Plan &planOf(const Placement &placement) {
  return *placement.solution.plan; // NOLINT(bugprone-unchecked-optional-access)
}
inline const solver::Choice &chosenFor(const Placement &placement, size_t node) {
  return placement.model.problem.nodes[node].choices[planOf(placement).choices[node]];
}

/// Records on each op which devices accept it, as it is or after a rewrite.
mlir::LogicalResult annotate(mlir::ModuleOp module, const PlacementSettings &settings);

/// Lists the implementations of each annotated op.
/// Reports on the op when it has no device or no cost, and when a constraint cannot be honoured.
mlir::FailureOr<ModelProblem> buildProblem(mlir::ModuleOp module,
                                           const PlacementSettings &settings);

/// Runs the solver. It reports why if there is no plan.
mlir::FailureOr<solver::Solution>
solveProblem(const ModelProblem &model, const PlacementSettings &settings, solver::Options options);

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
/// The same for the rewrites of one format. `rewrites` has them by node.
void addRewriteChoices(ModelProblem &model, const System &system, Format format,
                       llvm::ArrayRef<llvm::SmallVector<tfl::CostedRewrite, 0>> rewrites);
/// Lets the ops of a composite's body go away where all its callers are decomposed.
void addRemovalChoices(ModelProblem &model);
/// Gives an op one choice for each legal case of the neighbours that its rule or cost looks at.
void splitChoicesByNeighbours(ModelProblem &model, Implementations &implementations,
                              const System &system);
/// Keeps ops off a device that has stopped before them, under the rewrites that are chosen.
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
