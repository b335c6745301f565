#pragma once

#include "transforms/placement/Settings.h"

#include "dialect/Dialect.h"

#include "mlir/Pass/Pass.h"

namespace tac::memory {

#define GEN_PASS_DECL
#include "transforms/memory/Passes.h.inc"

std::unique_ptr<mlir::Pass> createOrderForMemory(SharedSettings settings);
std::unique_ptr<mlir::Pass> createTile(SharedSettings settings);
std::unique_ptr<mlir::Pass> createPackMemory(SharedSettings settings);

} // namespace tac::memory
