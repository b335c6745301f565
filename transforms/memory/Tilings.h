// Finds which stages of subgraph 0 to tile, and on what grids, for each peak within reach.
#pragma once

#include "dialect/Bodies.h"
#include "transforms/memory/Rules.h"
#include "transforms/memory/Stage.h"

namespace tac::memory {

struct TiledStage {
  /// The positions of its first and last op, among those that do not expand a constant.
  int first = 0, last = 0;
  Pair grid{};
};

/// Some stages that do not overlap, with estimates for the model that has them all tiled.
struct Tiling {
  std::vector<TiledStage> stages;
  /// The most that is live at once.
  int64_t peakBytes = 0;
  double extraUs = 0, extraMultiplyAccumulates = 0;
  int64_t extraBookkeepingBytes = 0;
};

/// Returns the cheapest tiling for each peak under the present one, from the highest peak down.
std::vector<Tiling> findTilings(const tfl::Subgraphs &subgraphs, const System &system);

/// The first and last op of a stage that has been tiled, by name.
struct StageNames {
  std::string first, last;
};

/// Tiles the stages in the module that they were found in, or in a copy.
std::vector<StageNames> applyTiling(const tfl::Subgraphs &subgraphs, const Tiling &tiling);

} // namespace tac::memory
