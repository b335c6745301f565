// Puts each op's precision before the solver, together with its device.
#pragma once

#include "transforms/placement/Settings.h"
#include "transforms/quantize/Scales.h"

namespace tac::quantize {

enum class Change : uint8_t { None, Quantize, QuantizePerTensor, Dequantize };

/// What the op is charged, besides its time, if it is quantized.
solver::Cost priceOfNoise(mlir::Operation *op, const Options &options);

/// For each operator of an annotated module, in the order of a walk: what the cheapest plan does to
/// it. Conversions are priced as part of the moves between ops.
mlir::FailureOr<std::vector<Change>> solveChanges(mlir::ModuleOp module,
                                                  const PlacementSettings &settings,
                                                  const Options &options,
                                                  quantization::WeightStore &store);

} // namespace tac::quantize
