// NumPy's .npy files. Errors are thrown as `schedule::Error`.
#pragma once

#include "runtime/tac_runtime.h"

#include <string>
#include <vector>

namespace tac::cli {

/// A tensor that owns its bytes.
struct Array {
  /// Its `data` and `bytes` are not set.
  TacTensor type{};
  std::string bytes;

  TacTensor view();
};

Array readNpy(const std::string &path);
Array parseNpy(std::string content);
std::string toNpy(const TacTensor &tensor);

/// Returns the bytes of a tensor of these strings.
std::string packStrings(const std::vector<std::string> &strings);

size_t elementCountOf(const TacTensor &tensor);

} // namespace tac::cli
