// The pipelines that tac-opt, tac-study and tac-translate share. docs/architecture.md shows how
// they follow each other.
#pragma once

#include "transforms/placement/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace tac {

/// What happens to a model before it is placed or written.
struct PreparationOptions {
  /// Whether the module is as import gives it: no other spellings, and no calls.
  bool isNormal = false;
  /// A file of `tac-runtime calibrate`.
  std::string calibration;
  std::vector<std::string> inputShapes;
  /// The rewrites to force, and the catalog that knows them.
  std::vector<std::string> forcedRewrites;
  std::shared_ptr<RewriteCatalog> catalog;
  /// A system whose plugins' passes are to run.
  const System *system = nullptr;
  /// If set, the formats are restricted to this scheme. An op then has one format, which is applied
  /// here, so that the solver chooses only among its devices and rewrites.
  std::optional<quantize::Options> quantization;
  /// Whether the module must end in normal form, even if no step needs that.
  bool mustEndNormal = true;
};

/// Brings MLIR into the form that import gives.
void addNormalizationPipeline(mlir::OpPassManager &passes);
/// Returns whether the module is in normal form afterwards.
bool addPreparationPipeline(mlir::OpPassManager &passes, const PreparationOptions &options);

/// States the solver's problem, and changes no op. `take` gets it, and may keep it.
void addProblemPipeline(mlir::OpPassManager &passes, const SharedSettings &settings,
                        PlacementCallback take);
/// Chooses an implementation for each op, applies it, and checks the result. `onFormatsApplied`
/// runs before any rewrite is applied, and `onApplied` once the module follows the plan.
void addPlacementPipeline(mlir::OpPassManager &passes, const SharedSettings &settings,
                          PlacementCallback onFormatsApplied = {},
                          PlacementCallback onApplied = {});

/// Gives each partition of a placed module a function, with its constants.
void addOutliningPipeline(mlir::OpPassManager &passes);
/// Gives the constants to partitions that are outlined already.
void addConstantFoldingPipeline(mlir::OpPassManager &passes);

/// Makes the passes and pipelines known by name. `settings` is called whenever one of them is added
/// to a pass manager.
void registerPasses(const std::function<SharedSettings()> &settings);

} // namespace tac
