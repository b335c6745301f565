// Helpers for decoding text files, and for formatting user-supplied names in messages.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace tac {

bool hasByteOrderMark(llvm::StringRef bytes);

/// Decodes UTF-8, or UTF-16 with a byte order mark, to UTF-8. Errors name `origin`.
llvm::Expected<std::string> decodeText(llvm::StringRef bytes, llvm::StringRef origin);

/// Formats an offset, such as "line 3, column 1".
std::string positionIn(llvm::StringRef text, size_t offset);

/// Returns the index of `word` in `names`, or else of the only case-insensitive match.
std::optional<size_t> findName(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> names);

/// `text` as valid UTF-8 with control characters escaped, so that it cannot drive a terminal.
std::string printable(llvm::StringRef text);

/// `text` made printable, in single quotes.
std::string quote(llvm::StringRef text);

/// `text` with each invalid UTF-8 sequence replaced.
std::string validUtf8(llvm::StringRef text);

/// Returns a hint for a `word` that is not among `choices`: the closest choice if it is similar,
/// and the whole list if it is short.
std::string suggest(llvm::StringRef word, llvm::ArrayRef<llvm::StringRef> choices);

/// Formats a count with its noun, such as "1 op" or "2 ops".
std::string counted(size_t count, llvm::StringRef noun);

} // namespace tac
