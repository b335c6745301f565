#pragma once

#include "transforms/rewrites/Catalog.h"

#include "dialect/Dialect.h"

#include "mlir/Pass/Pass.h"

namespace tac {

#define GEN_PASS_DECL
#include "transforms/rewrites/Passes.h.inc"

/// With no catalog, the pass knows the built-in rewrites and those in the files that it is given.
std::unique_ptr<mlir::Pass> createDecompose(std::shared_ptr<RewriteCatalog> catalog,
                                            llvm::ArrayRef<std::string> names);

} // namespace tac
