#pragma once

#include "dialect/Dialect.h"

#include "mlir/Pass/Pass.h"

namespace tac {

#define GEN_PASS_DECL
#include "transforms/rewrites/Passes.h.inc"

} // namespace tac
