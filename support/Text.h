// Reads the text of users' files, and puts their names into messages.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace tac {

bool hasByteOrderMark(llvm::StringRef bytes);

/// UTF-8 from a file in that or, by its mark, in UTF-16. Errors name `origin`.
llvm::Expected<std::string> decodeText(llvm::StringRef bytes, llvm::StringRef origin);

/// Such as "line 3, column 1".
std::string positionIn(llvm::StringRef text, size_t offset);

/// Where `word` is among `names`, or else the only one that differs from it in letter case alone.
std::optional<size_t> findName(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> names);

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
