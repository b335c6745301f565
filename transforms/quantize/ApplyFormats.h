// Applies number formats to ops, and inserts conversions only where formats meet.
#pragma once

#include "transforms/quantize/FormatChooser.h"
#include "transforms/quantize/OpFormat.h"
#include "transforms/quantize/Variables.h"

namespace tac::quantize {

/// Why each op stays float.
using FloatReasons = llvm::DenseMap<mlir::Operation *, std::string>;

/// Drops the formats of ops that only move or read elements, unless they are connected to a
/// quantized op that computes, or to a tensor that is already quantized. A variable connects all
/// its reads and writes.
void dropIdleOps(OpFormats &formats, FloatReasons &reasons, const Variables &variables,
                 const Options &options);

/// Also changes the model's inputs and outputs, and adds checks, if the options ask for that.
/// `scales` give the types of those inputs and outputs.
mlir::LogicalResult applyFormats(mlir::ModuleOp module, const OpFormats &formats,
                                 const Scales *scales, const Options &options);

} // namespace tac::quantize
