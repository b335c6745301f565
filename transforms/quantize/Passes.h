#pragma once

#include "transforms/quantize/FormatChooser.h"

#include "dialect/Dialect.h"

#include "mlir/Pass/Pass.h"

namespace tac::quantize {

#define GEN_PASS_DECL
#include "transforms/quantize/Passes.h.inc"

/// Starts to read the file at once, on another thread.
std::unique_ptr<mlir::Pass> createAttachCalibration(llvm::StringRef path);
/// If `options` is nullopt, the pass uses its `scheme` option, and defaults for everything else.
std::unique_ptr<mlir::Pass> createQuantize(std::optional<Options> options,
                                           FormatPolicy policy = {});
/// With options, it prepares for `--precision=auto`.
std::unique_ptr<mlir::Pass> createEqualize(std::optional<Options> options);

} // namespace tac::quantize
