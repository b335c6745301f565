#pragma once

#include "llvm/Support/Error.h"

namespace tac {

/// The most characters that a regular expression may have, with its counted repetitions written
/// out.
inline constexpr size_t kLongestPattern = 100'000;

/// Returns the length of a POSIX extended expression with its counted repetitions written out,
/// which is what compiling and matching it cost. Fails if it is too long or too deeply nested to
/// compile.
llvm::Expected<size_t> expandedSizeOf(llvm::StringRef pattern);

} // namespace tac
