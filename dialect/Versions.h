// Op versions, and the release of the runtime that they need. Versions.td has the tables.
#pragma once

#include "dialect/Interfaces.h"

#include "mlir/IR/BuiltinOps.h"

namespace tac::tfl {

/// The version that the op's types and options call for.
int neededVersion(Operator op);

/// The version that the file gave the op, or else the one that it needs.
int versionOf(Operator op);

/// Records the version that a new or changed op needs, on the op and in `min_runtime_version`.
void updateVersion(Operator op, mlir::ModuleOp module);

/// Raises the model's `min_runtime_version`, if it states one, to a release that has this op.
void requireRuntimeFor(Operator op, mlir::ModuleOp module);

} // namespace tac::tfl
