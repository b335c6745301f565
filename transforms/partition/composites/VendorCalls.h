// Binds LiteRT's vendor compilers to a plan.
//
// LiteRT compiles the body of each `odml.npu_call`, and hides that of each `odml.cpu_call` from the
// vendor's plugin. If the plugin selects any other op, LiteRT attaches the compiled programs to the
// wrong ops and reports success. So every builtin op that the plugin would see goes into one of the
// two, or the model is refused.
#pragma once

#include "transforms/placement/Legalizer.h"

namespace tac {

inline constexpr llvm::StringLiteral kNpuCall = "odml.npu_call", kCpuCall = "odml.cpu_call";

/// Whether a device names its composites `odml.npu_call`.
bool usesVendorCalls(const System &system);

/// The module must be placed. Reports the first op that cannot be wrapped.
mlir::LogicalResult wrapInVendorCalls(mlir::ModuleOp module, const PlacementSettings &settings);

} // namespace tac
