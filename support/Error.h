#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace tac {

/// An error whose message is formatted as by llvm::formatv.
template <typename... Args>
llvm::Error makeError(const char *format, Args &&...args) {
  return llvm::createStringError(llvm::formatv(format, std::forward<Args>(args)...).str());
}

} // namespace tac

/// Returns from the calling function if `expression`, an llvm::Error, is a failure.
#define TAC_TRY(expression)                                                                        \
  do {                                                                                             \
    if (llvm::Error tacError = (expression))                                                       \
      return tacError;                                                                             \
  } while (false)

#define TAC_CONCAT_TOKENS(a, b) a##b
#define TAC_CONCAT(a, b) TAC_CONCAT_TOKENS(a, b)

/// Assigns or declares `target` from `expression`, an llvm::Expected, or returns its error.
#define TAC_ASSIGN(target, expression)                                                             \
  auto TAC_CONCAT(tacResult, __LINE__) = (expression);                                             \
  if (!TAC_CONCAT(tacResult, __LINE__))                                                            \
    return TAC_CONCAT(tacResult, __LINE__).takeError();                                            \
  target = std::move(*TAC_CONCAT(tacResult, __LINE__)) // NOLINT(bugprone-macro-parentheses)
