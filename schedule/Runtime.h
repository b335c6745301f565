#pragma once

#include <cstdint>
#include <string>

namespace tac {

/// How LiteRT runs a device's model on the machine that was profiled. No plan depends on it.
struct Runtime {
  std::string kernels = "xnnpack";
  int64_t threads = 1;
  /// A library's name, for messages only: nothing loads it unless the user names it again.
  std::string delegate;
};

} // namespace tac
