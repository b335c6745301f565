// The memory that a plan needs, as plain data. docs/reference/memory.md describes the figures.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tac::report {

struct LiveTensor {
  std::string name;
  int64_t bytes = 0;
  /// Whether it is a kernel's scratch buffer, which has no name.
  bool isScratch = false;
};

struct TiledStage {
  /// The names of its first and last op.
  std::string first, last;
  int ops = 0;
  int64_t rows = 1, columns = 1;
};

struct Memory {
  int64_t peakBytes = 0;
  /// The peak of the model as it came.
  int64_t sourcePeakBytes = 0;
  std::optional<int64_t> limitBytes;
  /// If orders were searched and nothing is tiled: how much lower the peak of another may be.
  std::optional<int64_t> orderGapBytes;
  /// If the host has an arena: a size of it that suffices, and the part that is bookkeeping.
  std::optional<int64_t> arenaBytes;
  int64_t bookkeepingBytes = 0;
  /// Whether the model gives its tensors' offsets in that arena.
  bool hasOffsets = false;
  /// The largest first.
  std::vector<LiveTensor> tensorsAtPeak;

  std::vector<TiledStage> tiledStages;
  /// What tiling adds: time, a share of the multiply-accumulates, and bookkeeping.
  double tilingUs = 0, tilingWorkShare = 0;
  int64_t tilingBookkeepingBytes = 0;
};

} // namespace tac::report
