// Recognizes files that users commonly mistake for a .tflite model.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace tac {

/// Returns what the file is and what to do about it, or an empty string if it is not recognized.
llvm::StringRef adviseOnFile(llvm::StringRef bytes, llvm::StringRef path);
/// Likewise for a path that may be a folder.
llvm::StringRef adviseOnFolder(llvm::StringRef path);

} // namespace tac
