// Limits on the size of inputs, all far above what real files need; see docs/reference/limits.md.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tac::limits {

/// The largest JSON or decomposition file.
inline constexpr size_t kTextBytes = size_t{1} << 29;
inline constexpr size_t kRecipeBytes = size_t{1} << 24;
/// The largest model read from a pipe, which cannot be memory-mapped.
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
/// FlatBuffer tables may share data. Counting it once per use, the total may be this many times the
/// file's size.
inline constexpr size_t kSharing = 64;

} // namespace tac::limits
