#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace tac {

inline constexpr std::array<std::string_view, 3> kKernelSets = {"optimized", "reference",
                                                                "xnnpack"};
inline constexpr std::array<std::string_view, 3> kAccelerators = {"cpu", "gpu", "npu"};
inline constexpr int64_t kMaxThreads = 1024;

/// How LiteRT runs a device's model. It does not affect placement.
struct Runtime {
  /// One of `kAccelerators`.
  std::string accelerator = "cpu";
  /// One of `kKernelSets`.
  std::string kernels = "xnnpack";
  int64_t threads = 1;
  /// The delegate library's name, for messages only. It is loaded only if the user names it again.
  std::string delegate;

  bool isOnCpu() const { return accelerator == "cpu"; }
  bool operator==(const Runtime &) const = default;
};

} // namespace tac
