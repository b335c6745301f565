// Changes ops to their quantized forms, with conversions only where float ops meet them.
#pragma once

#include "transforms/quantize/OpFormat.h"

#include "llvm/ADT/MapVector.h"

namespace tac::quantize {

/// In the order of the module.
using OpFormats = llvm::MapVector<mlir::Operation *, OpFormat>;

/// Those of all the ops that gain by it. Any other op that computes on floats gets its reason in
/// `scales`.
OpFormats quantizedFormatsOf(mlir::ModuleOp module, Scales &scales, const Options &options,
                             quantization::WeightStore &store);

/// Also changes the model's inputs and outputs, and adds checks, if the options ask for that.
mlir::LogicalResult applyFormats(mlir::ModuleOp module, const OpFormats &formats,
                                 const Scales &scales, const Options &options);

} // namespace tac::quantize
