#pragma once

#include "runtime/cli/Arguments.h"
#include "runtime/tac_runtime.hpp"

namespace tac::cli {

/// Throws a failure of the library as `schedule::Error`.
void require(const run::Error &error);

struct Inputs {
  std::vector<std::string> files;
  bool areRandom = false;
};

/// Sets every input of the signature, from the files or else to random values.
Inputs setInputs(run::Signature &signature, const Arguments &arguments);

} // namespace tac::cli
