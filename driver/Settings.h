#pragma once

#include "driver/Compile.h"
#include "transforms/placement/Problem.h"

namespace tac {

/// The config, with the flags that add to it. Null if the options name no config.
llvm::Expected<std::shared_ptr<const PlacementSettings>> loadSettings(const CompileOptions &options,
                                                                      mlir::MLIRContext &context);

} // namespace tac
