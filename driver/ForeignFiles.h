// Files that people take for a model.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace tac {

/// What the file is and what to do about it, or nothing if it is of no kind that we know.
llvm::StringRef adviseOnFile(llvm::StringRef bytes, llvm::StringRef path);
/// Likewise for a path that may be a folder.
llvm::StringRef adviseOnFolder(llvm::StringRef path);

} // namespace tac
