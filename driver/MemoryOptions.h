#pragma once

#include <cstdint>
#include <optional>

namespace tac {

struct MemoryOptions {
  /// The most bytes that the plan's peak may be.
  std::optional<int64_t> limit;
  /// Whether the objective is the least memory, and not the least time.
  bool seeksLeast = false;
  bool mayTile = true;
};

} // namespace tac
