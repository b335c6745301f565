#pragma once

#include "driver/Compile.h"

namespace tac {

/// Rejects incompatible options, before any file is read.
llvm::Error checkOptions(const CompileOptions &options);

} // namespace tac
