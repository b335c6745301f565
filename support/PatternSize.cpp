#include "support/PatternSize.h"

#include "support/Error.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace tac {

/// Drops the rest of a bracket expression. A `]` that comes first, or that ends a class such as
/// `[:digit:]`, does not end it.
static void skipBrackets(StringRef &rest) {
  rest.consume_front("^");
  rest.consume_front("]");
  while (!rest.empty() && !rest.consume_front("]")) {
    if (rest.size() > 1 && rest[0] == '[' && StringRef(":.=").contains(rest[1]))
      rest = rest.drop_front(2).split(std::string{rest[1], ']'}).second;
    else
      rest = rest.drop_front();
  }
}

/// Reads the rest of `{m}`, `{m,}` or `{m,n}`, and returns how many copies it makes.
static size_t consumeCopies(StringRef &rest) {
  size_t least = 0, most = 0;
  if (rest.consumeInteger(10, least))
    return 1;
  if (rest.consume_front(","))
    rest.consumeInteger(10, most);
  rest.consume_front("}");
  return std::clamp<size_t>(std::max(least, most), 1, kLongestPattern);
}

llvm::Expected<size_t> expandedSizeOf(StringRef pattern) {
  constexpr size_t kDeepest = 64;
  // Where each open group starts, and where the last thing that can be repeated does.
  llvm::SmallVector<size_t> groups;
  size_t size = 0, start = 0;
  for (StringRef rest = pattern; !rest.empty() && size <= kLongestPattern;) {
    size_t before = rest.size();
    char first = rest.front();
    rest = rest.drop_front();
    if (first == '{' && !rest.empty() && llvm::isDigit(rest.front())) {
      size += 1 + ((size - start) * (consumeCopies(rest) - 1));
      continue;
    }
    start = first == ')' && !groups.empty() ? groups.pop_back_val() : size;
    if (first == '(')
      groups.push_back(size);
    else if (first == '[')
      skipBrackets(rest);
    else if (first == '\\')
      rest = rest.substr(1);
    if (groups.size() > kDeepest)
      return makeError("the regular expression has groups nested more than {0} deep; simplify it",
                       kDeepest);
    size += before - rest.size();
  }
  if (size > kLongestPattern)
    return makeError("the regular expression is over the limit of {0} characters, with its "
                     "repetitions written out; shorten it, or use + or * in place of a count",
                     kLongestPattern);
  return size;
}

} // namespace tac
