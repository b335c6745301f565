#pragma once

#include "driver/Compile.h"
#include "support/OutputFiles.h"
#include "transforms/placement/Problem.h"

namespace tac {

/// Builds settings by loading the plugins and decompositions that the options and the system name.
/// If the system has no devices, the result holds only a rewrite catalog.
llvm::Expected<PlacementSettings> extend(System system, const CompileOptions &options,
                                         mlir::MLIRContext &context);

/// Loads the config and applies the command-line options to it. Returns null if there is no config.
llvm::Expected<SharedSettings> loadSettings(const CompileOptions &options,
                                            mlir::MLIRContext &context);

/// Protects the input files that flags name, other than the model and the config, from overwriting.
void protectFilesOf(const CompileOptions &options, OutputFiles &outputs);

/// Returns the system's config files and the files that they refer to.
std::vector<std::string> filesOf(const System &system);
void protectFilesOf(const System &system, OutputFiles &outputs);

} // namespace tac
