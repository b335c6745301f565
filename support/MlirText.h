#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tac {

/// Returns a NUL-terminated UTF-8 copy for MLIR's parser. Fails if the text is nested deeply enough
/// to overflow the parser's stack. Errors name `origin`.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> prepareMlirText(llvm::StringRef bytes,
                                                                    llvm::StringRef origin);

} // namespace tac
