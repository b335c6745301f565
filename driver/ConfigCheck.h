#pragma once

#include "driver/Compile.h"

namespace tac {

/// Validates `options.config`, which may be a system, a target or a cost model, with all that it
/// names, and describes it on `out`. With `showsModel`, it also gives each rule's verdict on each
/// op of `options.input`.
llvm::Error checkConfig(const CompileOptions &options, bool showsModel, llvm::raw_ostream &out,
                        llvm::raw_ostream &log);

} // namespace tac
