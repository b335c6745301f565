#pragma once

#include "driver/Compile.h"

namespace tac {

/// Refuses options that do not go together, before any file is read.
llvm::Error checkOptions(const CompileOptions &options);

} // namespace tac
