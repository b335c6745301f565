#pragma once

#include "driver/Compile.h"

namespace tac {

/// Validates `options.config` (a system, a target or a cost model) and the files that it refers to,
/// and describes it on `out`. With `showsModel`, also shows whether each device accepts each op of
/// `options.input`.
llvm::Error checkConfig(const CompileOptions &options, bool showsModel, llvm::raw_ostream &out,
                        llvm::raw_ostream &log);

} // namespace tac
