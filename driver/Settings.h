#pragma once

#include "driver/Compile.h"
#include "support/OutputFiles.h"
#include "transforms/placement/Problem.h"

namespace tac {

/// Loads the plugins and decompositions that the options and the system name. With a system of no
/// devices, that only gives a catalog.
llvm::Expected<PlacementSettings> extend(System system, const CompileOptions &options,
                                         mlir::MLIRContext &context);

/// The config, with the flags that add to it. Null if the options name no config.
llvm::Expected<SharedSettings> loadSettings(const CompileOptions &options,
                                            mlir::MLIRContext &context);

/// The files that flags name, other than the model and the config.
void protectFilesOf(const CompileOptions &options, OutputFiles &outputs);

/// Its configs, and the files that those refer to.
std::vector<std::string> filesOf(const System &system);
void protectFilesOf(const System &system, OutputFiles &outputs);

} // namespace tac
