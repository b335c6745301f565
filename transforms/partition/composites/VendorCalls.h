// Makes LiteRT's vendor compiler plugins follow a placement plan.
//
// LiteRT compiles the body of each `odml.npu_call`, and hides the body of each `odml.cpu_call` from
// the vendor's plugin. If the plugin selects any other op, LiteRT attaches the compiled programs to
// the wrong ops and reports success. So every builtin op that the plugin would see is wrapped in
// one of the two calls, or else the model is rejected.
#pragma once

#include "transforms/placement/Legalizer.h"

namespace tac {

inline constexpr llvm::StringLiteral kNpuCall = "odml.npu_call", kCpuCall = "odml.cpu_call";

/// Whether a device names its composites `odml.npu_call`.
bool usesVendorCalls(const System &system);

/// The module must be placed. Reports the first op that cannot be wrapped.
mlir::LogicalResult wrapInVendorCalls(mlir::ModuleOp module, const PlacementSettings &settings);

} // namespace tac
