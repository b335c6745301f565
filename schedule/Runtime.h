#pragma once

#include <cstdint>
#include <string>

namespace tac {

/// The LiteRT settings with which a device was profiled. They do not affect placement.
struct Runtime {
  std::string kernels = "xnnpack";
  int64_t threads = 1;
  /// The delegate library's name, for messages only. It is loaded only if the user names it again.
  std::string delegate;
};

} // namespace tac
