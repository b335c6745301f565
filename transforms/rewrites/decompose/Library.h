#pragma once

#include "transforms/rewrites/Rewrite.h"

namespace tac::decompose {

/// Parses `text`, and returns a rewrite for each function that decomposes an op. The rewrites must
/// not outlive the context.
///
/// Errors found while reading are returned. An error found only during expansion is reported as a
/// diagnostic, unless `isTolerant` is set, in which case the rewrite just does not match. Both
/// kinds give their location in `file`.
llvm::Expected<std::vector<Rewrite>> readLibrary(llvm::StringRef text, llvm::StringRef file,
                                                 mlir::MLIRContext &context, bool isTolerant);

} // namespace tac::decompose
