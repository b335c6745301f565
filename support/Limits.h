// What input may ask of us. Each is far above real files; docs/limits.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tac::limits {

/// Of JSON and of decompositions.
inline constexpr size_t kTextBytes = size_t{1} << 29;
/// Of a model that comes through a pipe, and so cannot be mapped.
inline constexpr size_t kStreamBytes = size_t{1} << 32;
inline constexpr size_t kJsonDepth = 64;
inline constexpr size_t kJsonKeys = 100'000;
inline constexpr size_t kMlirDepth = 128;

inline constexpr size_t kOps = 1'000'000;
inline constexpr size_t kTensors = 4'000'000;
inline constexpr size_t kSubgraphs = 100'000;
inline constexpr size_t kBodyDepth = 64;
inline constexpr size_t kRank = 64;
inline constexpr double kTensorElements = 0x1p56;
/// Tables may share their parts. Counted once for each use, they may be this many times the file.
inline constexpr size_t kSharing = 64;

} // namespace tac::limits
