// Applies number formats to ops, and inserts conversions only where formats meet.
#pragma once

#include "transforms/quantize/OpFormat.h"

#include "llvm/ADT/MapVector.h"

namespace tac::quantize {

/// The new format of each op, in module order.
using OpFormats = llvm::MapVector<mlir::Operation *, OpFormat>;

/// Returns the formats of all ops that are worth quantizing. For every other float op, records the
/// reason in `scales`.
OpFormats quantizedFormatsOf(mlir::ModuleOp module, Scales &scales, const Options &options,
                             quantization::WeightStore &store);

/// Also changes the model's inputs and outputs, and adds checks, if the options ask for that.
mlir::LogicalResult applyFormats(mlir::ModuleOp module, const OpFormats &formats,
                                 const Scales &scales, const Options &options);

} // namespace tac::quantize
