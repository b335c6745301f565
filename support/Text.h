// Puts names from users' files into messages.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace tac {

/// `text` as valid UTF-8 with control characters escaped, so that it cannot drive a terminal.
std::string printable(llvm::StringRef text);

/// `text` made printable, in single quotes.
std::string quote(llvm::StringRef text);

/// `text` with each invalid UTF-8 sequence replaced.
std::string validUtf8(llvm::StringRef text);

/// The remedy for a `word` that is not among `choices`: the nearest one if it is near, and all of
/// them if they are few.
std::string suggest(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> choices);

/// "1 op", "2 ops".
std::string counted(size_t count, llvm::StringRef noun);

} // namespace tac
