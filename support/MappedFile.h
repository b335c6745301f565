#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tac {

/// Maps the file at `path`, or reads standard input for "-". The bytes are 16-aligned and not
/// NUL-terminated. Errors name the path.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> mapFile(llvm::StringRef path);

} // namespace tac
