#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tac {

/// A copy that MLIR's parser can take: UTF-8 with a NUL at the end, and not nested so deep that the
/// parser would run out of stack. Errors name `origin`.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> prepareMlirText(llvm::StringRef bytes,
                                                                    llvm::StringRef origin);

} // namespace tac
