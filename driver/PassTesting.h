#pragma once

#include "driver/Compile.h"

#include "llvm/Support/MemoryBuffer.h"

namespace tac {

/// Runs the named passes on MLIR text as mlir-opt does under -split-input-file and
/// -verify-diagnostics, and writes each resulting module.
llvm::Error testPasses(const CompileOptions &options, llvm::MemoryBufferRef input,
                       llvm::raw_ostream &out);

} // namespace tac
