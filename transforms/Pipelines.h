// The pipelines that tac-opt, tac-study and tac-translate share.
// docs/internals/architecture.md shows how they follow each other.
#pragma once

#include "transforms/placement/Passes.h"
#include "transforms/simplify/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace tac {

/// What happens to a model before it is placed or written.
struct PreparationOptions {
  /// Whether the module is already in normal form, as import gives it: no alternative op spellings,
  /// and no calls.
  bool isNormal = false;
  /// A calibration file written by `tac-runtime calibrate`.
  std::string calibration;
  std::vector<std::string> inputShapes;
  /// Whether the inputs that `inputShapes` leaves out are fixed too, at their stored shapes.
  bool fixesSizes = false;
  /// The rewrites to force, and the catalog that knows them.
  std::vector<std::string> forcedRewrites;
  std::shared_ptr<RewriteCatalog> catalog;
  /// If set, the model's cost on the host is recorded, and the system's plugin passes are run.
  SharedSettings settings;
  std::optional<SimplifyOptions> simplification;
  /// If set, the model is quantized with this scheme before placement. The solver then chooses only
  /// devices and rewrites, and not number formats.
  std::optional<quantize::Options> quantization;
  /// The system whose kernels and costs decide how ops are widened, if there is one.
  SharedSettings devices;
  /// Whether the module must end in normal form, even if no step needs that.
  bool mustEndNormal = true;
};

/// Converts hand-written or foreign MLIR to normal form, which is what import produces.
void addNormalizationPipeline(mlir::OpPassManager &passes);
/// Returns whether the module is in normal form afterwards.
bool addPreparationPipeline(mlir::OpPassManager &passes, const PreparationOptions &options);

/// Unrolls the counted loops of a simplified module, and simplifies what that gives.
void addUnrollingPipeline(mlir::OpPassManager &passes);

/// Builds the solver's problem without rewriting any op. `take` receives it, and may move from it.
void addProblemPipeline(mlir::OpPassManager &passes, const SharedSettings &settings,
                        PlacementCallback take);
/// Chooses an implementation for each op, applies it, and checks the result. `onFormatsApplied`
/// runs before any rewrite is applied, and `onApplied` once the module follows the plan.
void addPlacementPipeline(mlir::OpPassManager &passes, const SharedSettings &settings,
                          PlacementCallback onFormatsApplied = {},
                          PlacementCallback onApplied = {});

/// Outlines each partition of a placed module into a function, together with its constants.
void addOutliningPipeline(mlir::OpPassManager &passes);
/// Moves constants into partitions that are already outlined.
void addConstantFoldingPipeline(mlir::OpPassManager &passes);

/// Registers the passes and pipelines by name. `settings` is called whenever one of them is added
/// to a pass manager.
void registerPasses(const std::function<SharedSettings()> &settings);

} // namespace tac
