#pragma once

#include "transforms/rewrites/Rewrite.h"

namespace tac::decompose {

/// A rewrite for each function in `text` that stands for an op. They must not outlive the context.
///
/// A fault that shows only when a function is expanded is reported as an error on the context,
/// unless `isTolerant`; then the function is just not for that op. Other errors are returned. Both
/// name the place in `file`.
llvm::Expected<std::vector<Rewrite>> readLibrary(llvm::StringRef text, llvm::StringRef file,
                                                 mlir::MLIRContext &context, bool isTolerant);

} // namespace tac::decompose
